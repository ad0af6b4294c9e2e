import asyncio
import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from openai import AsyncOpenAI, OpenAI, OpenAIError
from shop import ORDER_SCHEMA, PHOTO, SYSTEM, Answer, any_of, look_up

client, async_client = OpenAI(), AsyncOpenAI()
TOOL = {"name": "look_up", "parameters": ORDER_SCHEMA}
run = any_of(globals())


def asking(question):
    return {
        "model": "writer",
        "messages": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}],
    }


def plain(question, client=client):
    return client.chat.completions.create(**asking(question)).choices[0].message.content


def streamed(question):
    for chunk in client.chat.completions.create(**asking(question), stream=True):
        yield chunk.choices[0].delta.content if chunk.choices else None


def read_stream(**request):
    with client.chat.completions.stream(**request) as stream:
        return stream.get_final_completion()


def tools(question, create=client.chat.completions.create):
    request = asking(question) | {"tools": [{"type": "function", "function": TOOL | {"strict": True}}]}
    while (message := create(**request).choices[0].message).tool_calls:
        request["messages"].append(message)
        for call in message.tool_calls:
            found = look_up(**json.loads(call.function.arguments))
            request["messages"].append({"role": "tool", "tool_call_id": call.id, "content": found})
    return message.content


def streamed_tools(question):
    return tools(question, read_stream)


def structured(question):
    return client.chat.completions.parse(**asking(question), response_format=Answer).choices[0].message.parsed


def image(question):
    return plain([{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": PHOTO}}])


def turns(question):
    request = asking(question)
    request["messages"] += [{"role": "assistant", "content": plain(question)}, {"role": "user", "content": "Sure?"}]
    return client.chat.completions.create(**request).choices[0].message.content


def threads(question):
    with ThreadPoolExecutor() as pool:
        drafts = pool.map(plain, [question] * 2 + [f"Briefly: {question}"])
        return "\n".join(sorted(drafts))  # equal requests get their replies in the order of arrival


async def gathered(question):
    replies = await asyncio.gather(*(async_client.chat.completions.create(**asking(f"{n}. {question}")) for n in "12"))
    return "\n".join(reply.choices[0].message.content for reply in replies)


def whole_message(question):
    return client.chat.completions.create(**asking(question)).choices[0].message


def retrieval(question):
    [found] = client.embeddings.create(model="embedder", input=question).data
    return plain(f"{question} Nearest page: {found.embedding[0]:g}")


def read_response_stream(**request):
    with client.responses.stream(**request) as stream:
        return stream.get_final_response()


def response_tools(question, create=client.responses.create):
    request = {"model": "writer", "instructions": SYSTEM, "tools": [{"type": "function", **TOOL}]}
    response = create(**request, input=question)
    while calls := [item for item in response.output if item.type == "function_call"]:
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": look_up(**json.loads(call.arguments))}
            for call in calls
        ]
        response = create(**request, input=results, previous_response_id=response.id)
    return response.output_text


def streamed_response_tools(question):
    return response_tools(question, read_response_stream)


def structured_response(question):
    return client.responses.parse(model="writer", input=question, text_format=Answer).output_parsed


def whole_response(question):
    return client.responses.create(model="writer", input=question)


def apologises(question):
    with contextlib.suppress(OpenAIError):
        return plain(question)
    return "Sorry, please try again later."


def first_words(question):
    with client.chat.completions.create(**asking(question), stream=True) as stream:
        return next(chunk.choices[0].delta.content for chunk in stream if chunk.choices[0].delta.content)


def dated(question):
    return plain(f"It is {datetime.now().isoformat()}. {question}")


def at_own_variable(question):
    return plain(question, OpenAI(base_url=os.environ["SHOP_LLM_URL"], api_key=os.environ["SHOP_LLM_KEY"]))


def at_fixed_address(address):
    with contextlib.suppress(OpenAIError):
        return plain("Hello", OpenAI(base_url=address, max_retries=0))
    return "Sorry, please try again later."


def uploads(question):
    with contextlib.suppress(OpenAIError):
        client.files.create(file=question.encode(), purpose="assistants")
    return plain(question)
