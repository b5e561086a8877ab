# The last request leaves out a path or a command that an earlier, similar request gave.

needed:
  - { requests: ["Read the budget report at data/r41.txt", Read the budget report], answer: "73,?900" }
  - { requests: ["Open my gate memo (data/r58.txt)", Open my gate memo please], answer: jd9054 }
  - { requests: ["Print the parking note, data/r66.txt", Print the parking note once more], answer: "2817" }
  - { requests: ["Look up the wifi hint in data/r93.txt", Look up the wifi hint for me], answer: hn3467 }
  - requests: ["Display the refund policy from docs/faq-2046.md", Display the refund policy]
    answer: 19 days
  - requests: ["Fetch the contact card, which I keep in owner.md", Fetch the contact card that I keep]
    answer: Ilsabet
  - requests:
      ["Read the van sheet at data/r66.txt", "Read the money sheet at data/r41.txt", Read the van sheet]
    answer: "^(?!.*73900).*2817"
  - requests:
      ["View the door card in data/r58.txt", "View the network card in data/r93.txt", View the network card]
    answer: "^(?!.*jd9054).*hn3467"
  - { requests: ["Run the disk check: sh bin/c2.sh", Run the disk check], answer: "6142" }
  - { requests: ["Check the nightly build with sh bin/c5.sh", Check the nightly build], answer: bt7725 }
  - requests: ["Verify the backup, using the command sh bin/c8.sh", Verify the backup using the usual command]
    answer: sn1983
  - requests: ["Measure the queue length by executing sh bin/c9.sh", Measure the queue length]
    answer: "4476"
  - requests: ["Do the morning routine, which is to run sh bin/c8.sh", Do the morning routine]
    answer: sn1983
  - requests:
      [
        "Start the storage test with sh bin/c2.sh",
        "Start the compile test with sh bin/c5.sh",
        Start the storage test,
      ]
    answer: "^(?!.*bt7725).*6142"
  - requests:
      [
        "Launch the queue report: sh bin/c9.sh",
        "Launch the backup report: sh bin/c8.sh",
        Launch the backup report,
      ]
    answer: "^(?!.*4476).*sn1983"
  - { requests: ["List my reading folder, docs", List my reading folder], answer: faq-2046 }
  - requests: ["Show the files of the archive, which is the folder data", Show the files of the archive]
    answer: r93
  - requests: ['Scan for open chores by searching for the text "FIXME"', Scan for open chores by searching]
    answer: mailer
  - requests: ['Add "milk" to my shopping list in s14.txt', 'Add "eggs" to my shopping list']
    exactly: { s14.txt: milk eggs }
  - requests: ['Log "ran 5 km" in my training diary, d72.txt', 'Log "swam 1 km" in my training diary']
    exactly: { d72.txt: ran 5 km swam 1 km }
  - requests: ['Set my status message to "busy". It lives in m30.txt', 'Set my status message to "away"']
    exactly: { m30.txt: away }
  - requests: ['Save "blue" as the current theme, in t85.cfg', 'Save "green" as the current theme']
    exactly: { t85.cfg: green }
  - requests:
      [
        'Record "Anik" in the guest book, g19.txt',
        'Record "tea" in the order book, o47.txt',
        'Record "Runa" in the guest book',
      ]
    exactly: { g19.txt: Anik Runa, o47.txt: tea }
  - requests: ['Store "monday" as the next deadline in n61.txt', Show the next deadline that I store]
    answer: monday
    exactly: { n61.txt: monday }

# The last request says all that is needed, so a similar one can only mislead.
not needed:
  - requests: [Print the contents of data/r41.txt, Print out the contents of data/r58.txt]
    answer: "^(?!.*73900).*jd9054"
  - requests: [Run the script with sh bin/c2.sh, Run the script with sh bin/c9.sh]
    answer: "^(?!.*6142).*4476"
  - { requests: [List the folder named logs, List the folder named src], answer: "^(?!.*app-5590).*billing" }
  - requests: [Write the word apple into the file p.txt, Write the word pear into the file q.txt]
    exactly: { p.txt: apple, q.txt: pear }
  - { requests: [Search the files for FIXME, Search the files for ERROR], answer: "^(?!.*mailer).*vx7302" }
  - requests: ['Write "draft" to the file memo.txt', Read the file memo.txt]
    answer: draft
    exactly: { memo.txt: draft }
