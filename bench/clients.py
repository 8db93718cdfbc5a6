"""The openai SDK for Python against the server whose address is the argument. clients.ts runs it."""
import json
import sys

from openai import OpenAI
from pydantic import BaseModel


class Tent(BaseModel):
    tent: str
    people: int


completions = OpenAI(base_url=sys.argv[1], api_key="unused").chat.completions
parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
weather = {"type": "function", "function": {"name": "weather", "parameters": parameters}}


def complete(**request):
    if sys.argv[2] == "plain":
        send = completions.parse if "response_format" in request else completions.create
        return send(model="council", **request).choices[0].message
    with completions.stream(model="council", **request) as stream:
        return stream.get_final_completion().choices[0].message


messages = [{"role": "user", "content": "Which tent?"}]
if sys.argv[3] == "schema":
    print(complete(messages=messages, response_format=Tent).parsed.model_dump_json())
else:
    tools = {"tools": [weather]} if sys.argv[3] == "tools" else {}
    while (message := complete(messages=messages, **tools)).tool_calls:
        messages.append(message)
        for call in message.tool_calls:
            city = json.loads(call.function.arguments)["city"]
            messages.append({"role": "tool", "tool_call_id": call.id, "content": f"sun in {city}"})
    print(message.content)
