# yaml-language-server: $schema=schemas/workspace.schema.json
# The vendor was simulated, and its server ended with the demo: `status`, `show`, `history` and `report` still work.
version: 1
endpoints:
  acme:
    api: openai-chat
    base_url: {{ url }}/v1
    model: acme-coder
alerts:
  ops: {type: webhook, url: "{{ url }}/hook"}
