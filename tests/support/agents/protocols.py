"""The scripted model, also in the two protocols that only agents speak to it: OpenAI Responses and Gemini."""

import json

from tests.support.model import ScriptedModel


class AgentModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = type("Handler", (_MoreRoutes, self._server.RequestHandlerClass), {})


class _MoreRoutes:
    def do_POST(self):
        route = self.path.partition("?")[0]
        if not route.endswith(("/responses", "enerateContent")):
            return super().do_POST()
        reply, number = self.model._reply_to(self._request())
        calls = [(f"call_{number}_{index}", *call) for index, call in enumerate(reply.calls)]
        if route.endswith(":generateContent"):
            return self._send(reply, _gemini(reply, calls))
        events = _responses(reply, calls, number) if route.endswith("/responses") else [_gemini(reply, calls)]
        return self._send(reply, "".join(f"data: {json.dumps(event)}\n\n" for event in events))


def _gemini(reply, calls):
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": name, "args": arguments}} for _id, name, arguments in calls]
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


def _named(tool):
    namespace, _, name = tool.rpartition(".")
    return {"name": name, "namespace": namespace} if namespace else {"name": name}


def _responses(reply, calls, number):
    text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    items = [text] if reply.text else []
    items += [
        {"type": "function_call", "call_id": id, "arguments": json.dumps(arguments), **_named(name)}
        for id, name, arguments in calls
    ]
    response = {"id": f"response_{number}"}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": response},
    ]
