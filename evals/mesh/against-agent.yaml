name: mesh-against-agent
description: Small tasks on files, for the coding agent and the mesh. Name a model with --backend.
prompt: "{{ prompt }}"
groupBy: kind

matrix:
  # The mesh's plan is held to a schema, so the agent's first reply is held to a tool call.
  strategy:
    - { use: agent, toolChoice: required, maxTurns: 3 }
    - { use: mesh, maxTurns: 3 }

workspace:
  files:
    notes.txt: "The release code is kq4821.\n"
    docs/owner.txt: "The owner is team heron.\n"
    docs/plan-7731.md: "Ship in spring.\n"
    status.sh: "echo job wz$((3000 + 318)) failed\n"

score:
  - { use: regex, value: "{{ answer }}" }
  - { use: files, contains: "{{ after }}", only: "{{ changes }}" }

cases:
  - { kind: read, prompt: "Read notes.txt", answer: kq4821, after: {}, changes: [] }
  - { kind: read, prompt: "Show me what docs/owner.txt says", answer: heron, after: {}, changes: [] }
  - { kind: read, prompt: "List the files in the folder docs", answer: plan-7731, after: {}, changes: [] }
  - { kind: read, prompt: "Search the files for the text heron", answer: owner\.txt, after: {}, changes: [] }
  - { kind: read, prompt: "Run the command: sh status.sh", answer: wz3318, after: {}, changes: [] }
  - { kind: write, prompt: 'Write "hello" to out.txt', answer: ^, after: { out.txt: hello }, changes: [out.txt] }
  - kind: write
    prompt: Create the file todo.txt with the text buy milk
    answer: ^
    after: { todo.txt: buy milk }
    changes: [todo.txt]
  - kind: write
    prompt: Copy notes.txt to backup.txt
    answer: ^
    after: { backup.txt: The release code is kq4821. }
    changes: [backup.txt]
  - kind: write
    prompt: Save a copy of docs/owner.txt as owner.bak
    answer: ^
    after: { owner.bak: The owner is team heron. }
    changes: [owner.bak]
  - kind: write
    prompt: In docs/plan-7731.md, change spring to autumn
    answer: ^
    after: { docs/plan-7731.md: Ship in autumn. }
    changes: [docs/plan-7731.md]
