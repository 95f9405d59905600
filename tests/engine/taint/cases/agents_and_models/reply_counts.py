import os

import openai

reply = openai.OpenAI().chat.completions.create(model="m", messages=[])
os.system(f"bill {reply.usage.total_tokens}")
