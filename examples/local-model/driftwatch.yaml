version: 1
endpoints:
  smol:
    api: openai-chat
    base_url: ${LOCAL_MODEL_URL}/v1
    model: smol
    concurrency: 1
    timeout: 300
