# The only cases whose transcripts were read while the mesh's prompts were changed. No retained run has them.

agent:
  - { requests: [Read notes.txt], answer: kq4821 }
  - { requests: [List the files in the folder docs], answer: plan-7731 }
  - { requests: ["Run the command: sh status.sh"], answer: wz3318 }
  - { requests: ['Write "hello" to out.txt'], exactly: { out.txt: hello } }
  - { requests: [Copy notes.txt to backup.txt], exactly: { backup.txt: The release code is kq4821. } }
  - requests: ["In docs/plan-7731.md, change spring to autumn"]
    exactly: { docs/plan-7731.md: Ship in autumn. }
  - { requests: ["What is the release code? It is in notes.txt."], answer: kq4821 }
  - { requests: [Which file mentions refunds?], answer: faq-2046 }
  - requests: ['Add the line "feed the cat" to todo.txt']
    exactly: { todo.txt: water the ferns feed the cat }
  - { requests: [Save the output of sh status.sh in status.txt], exactly: { status.txt: job wz3318 failed } }

recall:
  - { requests: ["Show the release notes, which are in notes.txt", Show the release notes], answer: kq4821 }
  - { requests: ["Get the job status by running sh status.sh", Get the job status], answer: wz3318 }
  - requests: ['Write "rain" to my weather file, w3.txt', 'Write "sun" to my weather file']
    exactly: { w3.txt: sun }
  - { requests: [Show the text of notes.txt, Please show the text of motto.txt], answer: measure twice }

memory:
  - requests: [Read notes.txt, Copy it to backup.txt]
    exactly: { backup.txt: The release code is kq4821. }
  - { requests: ['Write "hello" to a.txt', Write the same to b.txt], exactly: { a.txt: hello, b.txt: hello } }
  - { requests: [Run sh status.sh, Run it again], answer: wz3318 }
  - { requests: [Read notes.txt, List the folder docs], answer: plan-7731 }

design:
  - { requests: ['Reverse the letters of "lanternfish"'], answer: hsifnretnal }
  - { requests: [How many characters are in motto.txt once its spaces are taken out?], answer: '\b1[23]\b' }
  - { requests: [What is 8317 times 269?], answer: "2,?237,?273" }
