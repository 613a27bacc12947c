"""A chat that sends its last five messages, and knows nothing of otel-compaction."""

import json
import os
import urllib.request

URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
HEADERS = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}

history = []
for question in ["I am allergic to peanuts.", "Plan Monday.", "Plan Tuesday.", "Plan Friday.", "Any dessert?"]:
    history.append({"role": "user", "content": question})
    body = json.dumps({"model": "gpt-4o", "messages": history[-5:]}).encode()
    with urllib.request.urlopen(urllib.request.Request(URL, body, HEADERS)) as response:
        history.append(json.load(response)["choices"][0]["message"])
