import base64
import contextlib

from google import genai
from google.genai import errors, types
from shop import PIXEL, SYSTEM, Answer, any_of, look_up

client = genai.Client()
run = any_of(globals())


def asking(question, **config):
    return {"model": "writer", "contents": question, "config": {"system_instruction": SYSTEM, **config}}


def plain(question):
    return client.models.generate_content(**asking(question)).text


async def streamed(question):
    async for chunk in await client.aio.models.generate_content_stream(**asking(question)):
        yield chunk.text


def tools(question):
    return client.chats.create(model="writer", config={"tools": [look_up]}).send_message(question).text


def streamed_tools(question):
    chat = client.chats.create(model="writer", config={"tools": [look_up]})
    return (chunk.text for chunk in chat.send_message_stream(question))


def structured(question):
    request = asking(question, response_mime_type="application/json", response_schema=Answer)
    return client.models.generate_content(**request).parsed


def image(question):
    return plain([types.Part.from_bytes(data=base64.b64decode(PIXEL), mime_type="image/png"), question])


def turns(question):
    chat = client.chats.create(model="writer")
    chat.send_message(question)
    return chat.send_message("Sure?").text


def whole_message(question):
    return client.models.generate_content(**asking(question)).candidates[0].content


def apologises(question):
    with contextlib.suppress(errors.APIError):
        return plain(question)
    return "Sorry, please try again later."
