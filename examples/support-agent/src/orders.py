"""The shop's orders, and the tools that the model may use on them."""

ORDERS = {
    "1041": {"item": "tent", "status": "shipped", "arrives": "in 2 days"},
    "1042": {"item": "boots", "status": "not yet shipped", "arrives": "in 9 days"},
    "1043": {"item": "rucksack", "status": "delivered"},
}


def _tool(name: str, description: str) -> dict:
    parameters = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = [
    _tool("look_up", "Find an order's item, status and arrival."),
    _tool("cancel_order", "Cancel an order that has not shipped. This can't be undone."),
]


def call_tool(name: str, arguments: dict) -> dict:
    order = ORDERS.get(arguments["order"])
    if order is None:
        return {"error": "There is no such order."}
    if name == "cancel_order":
        if order["status"] != "not yet shipped":
            return {"error": "It is too late to cancel."}
        order["status"] = "cancelled"
    return order
