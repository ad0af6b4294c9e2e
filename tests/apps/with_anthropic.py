import contextlib

from anthropic import Anthropic, AnthropicError, AsyncAnthropic, beta_tool
from shop import ORDER_SCHEMA, PIXEL, SYSTEM, Answer, any_of, look_up

client, async_client = Anthropic(), AsyncAnthropic()
run = any_of(globals())


def asking(question):
    return {"model": "writer", "max_tokens": 500, "system": SYSTEM, "messages": [{"role": "user", "content": question}]}


def text_of(message):
    return "".join(block.text for block in message.content if block.type == "text")


def plain(question):
    return text_of(client.messages.create(**asking(question)))


async def streamed(question):
    async with async_client.messages.stream(**asking(question)) as stream:
        async for text in stream.text_stream:
            yield text


def tools(question):
    return text_of(client.beta.messages.tool_runner(**asking(question), tools=[beta_tool(look_up)]).until_done())


def streamed_tools(question):
    request = asking(question) | {"tools": [{"name": "look_up", "input_schema": ORDER_SCHEMA}]}
    while True:
        with client.messages.stream(**request) as stream:
            message = stream.get_final_message()
        if not (uses := [block for block in message.content if block.type == "tool_use"]):
            return text_of(message)
        results = [{"type": "tool_result", "tool_use_id": use.id, "content": look_up(**use.input)} for use in uses]
        request["messages"] += [{"role": "assistant", "content": message.content}, {"role": "user", "content": results}]


def structured(question):
    return client.messages.parse(**asking(question), output_format=Answer).parsed_output


def image(question):
    photo = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
    return plain([photo, {"type": "text", "text": question}])


def turns(question):
    request = asking(question)
    first = client.messages.create(**request)
    request["messages"] += [{"role": "assistant", "content": first.content}, {"role": "user", "content": "Sure?"}]
    return text_of(client.messages.create(**request))


def whole_message(question):
    return client.messages.create(**asking(question))


def apologises(question):
    with contextlib.suppress(AnthropicError):
        return plain(question)
    return "Sorry, please try again later."
