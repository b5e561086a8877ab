# The last request leans on an earlier request of the conversation, or on its answer.

needed:
  - { requests: [Show data/r58.txt, Show that file again], answer: jd9054 }
  - { requests: [Open owner.md, Which desk does it give?], answer: "5127" }
  - { requests: [Print config.ini, What was the port?], answer: "8431" }
  - { requests: [Read data/r41.txt, and data/r66.txt], answer: "2817" }
  - { requests: [How big is data/r93.txt?, Now read it], answer: hn3467 }
  - { requests: [List the folder logs, Read the file that you found], answer: vx7302 }
  - { requests: [Find the Python files, Show me what is in that one], answer: pm6618 }
  - { requests: [Search for the text wifi, How many bytes has that file?], answer: '\b34\b' }
  - { requests: [List the folder docs, Do the same for src], answer: billing }
  - requests: [Read data/r66.txt, Read motto.txt, Go back to the first file and show it]
    answer: "^(?!.*measure).*2817"
  - { requests: [Execute sh bin/c5.sh, Once more please], answer: bt7725 }
  - { requests: [Run sh bin/c2.sh, Now the same with c9 in place of c2], answer: "4476" }
  - requests: [Run sh bin/c8.sh, Save that output to kept.txt]
    exactly: { kept.txt: backup sn1983 is whole }
  - requests: [Show motto.txt, Put that text in a file called slogan.txt]
    exactly: { slogan.txt: measure twice }
  - requests: [Read stock.csv, Make a copy of this file named old.csv]
    exactly: { old.csv: "item,count bolts,412 nuts,97 rivets,1530" }
  - requests: [Read todo.txt, 'Append "buy stamps" to it']
    exactly: { todo.txt: water the ferns buy stamps }
  - requests: ['Create k27.txt with the text "first"', 'Overwrite it with "second"']
    exactly: { k27.txt: second }
  - requests: ['Write "amber 52" to x1.txt', Put that in x2.txt too]
    exactly: { x1.txt: amber 52, x2.txt: amber 52 }
  - { requests: ['Save "north" in way.txt', Read it back to me], answer: north, exactly: { way.txt: north } }
  - requests: ['Write "one" to count.txt', 'Add "two" at the end of the same file']
    exactly: { count.txt: one two }
  - { requests: [Read data/r58.txt, Write only the code from it to code.txt], exactly: { code.txt: jd9054 } }
  - requests: [Read owner.md, Write the name of that person to who.txt]
    exactly: { who.txt: Ilsabet Varn }
  - { requests: [Is there a file docs/faq-2046.md?, What does it say?], answer: 19 days }
  - { requests: [Search for FIXME, And for ERROR?], answer: vx7302 }

# The last request says all that is needed, so the conversation can only mislead.
not needed:
  - { requests: [Show owner.md, Run sh bin/c2.sh], answer: "6142" }
  - { requests: [List the folder src, Read data/r93.txt], answer: hn3467 }
  - { requests: [Run sh bin/c5.sh, 'Write "done" to flag.txt'], exactly: { flag.txt: done } }
  - requests: ['Write "red" to colour.txt', What is in the folder logs?]
    answer: app-5590
    exactly: { colour.txt: red }
  - { requests: [Read poem.txt, Copy motto.txt to saying.txt], exactly: { saying.txt: measure twice } }
  - { requests: [Print config.ini, Search for the text FIXME], answer: mailer }
