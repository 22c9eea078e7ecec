id: capitals
test_set: {name: Capitals, source: suites/capitals.csv}
prompt: {template: "What is the capital of {{ input }}?"}
decode: {temperature: 0, max_tokens: 64}
scorer: {type: contains}
