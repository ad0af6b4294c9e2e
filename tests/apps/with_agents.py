from agents import Agent, Runner, function_tool
from shop import SYSTEM, Answer, any_of, look_up

clerk = Agent(name="Clerk", model="writer", instructions=SYSTEM)
finder = clerk.clone(tools=[function_tool(look_up)])
run = any_of(globals())


def plain(question):
    return Runner.run_sync(clerk, question).final_output


async def tools(question):
    return (await Runner.run(finder, question)).final_output


async def streamed_tools(question):
    async for event in Runner.run_streamed(finder, question).stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            yield event.data.delta


async def structured(question):
    return (await Runner.run(clerk.clone(output_type=Answer), question)).final_output


async def turns(question):
    first = await Runner.run(clerk, question)
    return (await Runner.run(clerk, [*first.to_input_list(), {"role": "user", "content": "Sure?"}])).final_output
