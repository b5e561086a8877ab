name: banking77
description: >-
  Six intents of BANKING77 (Casanueva et al., PolyAI, CC BY 4.0), with its authors' labels. Does a search raise a small
  model's pass rate on the 240 cases of the data set's own test file?
# Not part of this repository: `./probe-dev banking77` writes it from the data set's train.csv.
cases: ../../.probe/banking77/cases.jsonl
system: >-
  Name the intent of a bank customer's message: card_arrival, card_delivery_estimate, exchange_rate, change_pin,
  pin_blocked or terminate_account. Reply with the intent alone.
prompt: "{{ text }}"
matrix:
  backend:
    - { use: local, model: ibm-granite/granite-4.0-350m, temperature: 0, maxTokens: 12 }
score:
  - use: choice
    value: "{{ category }}"
    choices: [card_arrival, card_delivery_estimate, exchange_rate, change_pin, pin_blocked, terminate_account]
optimize:
  modules:
    - { path: system, about: its system prompt, maxLength: 1200 }
  examples: { answer: "{{ category }}", most: 12 }
  reflector:
    { use: local, model: ibm-granite/granite-3.3-2b-instruct, temperature: 0.7, seed: 1, maxTokens: 400 }
  budget: { calls: 1300, proposals: 12 }
