# yaml-language-server: $schema=schemas/workspace.schema.json
version: 1

endpoints:
{% if example %}
  example:                       # simulated replies, so that the example runs without a key
    api: replay
    file: recorded/example.jsonl
{% endif %}
  vendor:                        # fill this in, and name it in a clause
    api: openai-chat
    base_url: https://api.vendor.example/v1
    model: the-model
    api_key: ${VENDOR_API_KEY}   # read from the environment, when it is needed
    # price: {input: 0.50, output: 1.50}   # per million tokens

# alerts:
#   ops: {type: webhook, url: "${OPS_HOOK}", secret: "${OPS_SECRET}"}
#   buyers:
#     type: email
#     to: [procurement@example.com]
#     from: driftwatch@example.com
#     smtp: {host: mail.example.com, security: starttls, user: driftwatch, password: "${SMTP_PASSWORD}"}
