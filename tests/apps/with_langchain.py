from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from shop import PHOTO, SYSTEM, Answer, any_of, look_up

model = ChatOpenAI(model="writer")
streaming_responses = ChatOpenAI(model="writer", use_responses_api=True, streaming=True)
chain = ChatPromptTemplate([("system", SYSTEM), ("user", "{question}")]) | model | StrOutputParser()
run = any_of(globals())


def plain(question):
    return chain.invoke(question)


def streamed(question):
    return chain.astream(question)


def tools(question, model=model):
    finder, messages = tool(look_up), [HumanMessage(question)]
    while (reply := model.bind_tools([finder]).invoke(messages)).tool_calls:
        messages += [reply, *map(finder.invoke, reply.tool_calls)]
    return reply.text


def streamed_tools(question):
    return tools(question, streaming_responses)


def structured(question):
    return model.with_structured_output(Answer).invoke(question)


def image(question):
    content = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": PHOTO}}]
    return model.invoke([HumanMessage(content)]).text


def threads(question):
    return "\n".join(chain.batch([f"{n}. {question}" for n in "123"]))


def whole_message(question):
    return streaming_responses.invoke(question)
