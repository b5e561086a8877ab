# Requests whose steps can be known before anything is read, which is the work that the mesh is made for.

- { requests: [Show me what is in owner.md], answer: Ilsabet Varn }
- { requests: [Which port does config.ini set?], answer: "8431" }
- { requests: [Open docs/faq-2046.md and tell me how long refunds take], answer: '\b19\b' }
- { requests: [Read data/r58.txt and data/r66.txt], answer: "^(?=.*jd9054)(?=.*2817)" }
- { requests: [What is inside the logs directory?], answer: app-5590 }
- { requests: [Name the files under src], answer: "^(?=.*billing)(?=.*mailer)" }
- { requests: [Find all the Python files], answer: billing\.py }
- { requests: [Search the project for FIXME], answer: mailer\.js }
- { requests: [Where does the word ERROR appear?], answer: app-5590 }
- { requests: [Execute sh bin/c5.sh and report what it prints], answer: bt7725 }
- { requests: [How many jobs are in the queue? `sh bin/c9.sh` will tell you.], answer: "4,?476" }
- { requests: [Use wc -w to count the words of poem.txt], answer: '\b15\b' }
- { requests: [Create greeting.txt with the text good morning], exactly: { greeting.txt: good morning } }
- requests: ['Put "v2.7.1" in a new file called release/version.txt']
  exactly: { release/version.txt: v2.7.1 }
- { requests: ['Write "left" to l.txt and "right" to r.txt'], exactly: { l.txt: left, r.txt: right } }
- { requests: ['Replace everything in motto.txt with "cut once"'], exactly: { motto.txt: cut once } }
- requests: ['Append "zinnia" to names.txt']
  exactly: { names.txt: oriel basil wren basil fenna oriel basil zinnia }
- requests: ["config.ini needs one more line at its end, which is debug = false"]
  exactly: { config.ini: host = tern port = 8431 mode = draft debug = false }
- requests: [Make a copy of stock.csv named stock.bak]
  exactly: { stock.bak: "item,count bolts,412 nuts,97 rivets,1530" }
- requests: [Duplicate src/billing.py as src/invoices.py]
  exactly: { src/invoices.py: "def charge(): return 'pm6618'" }
- requests: [Join motto.txt and todo.txt into both.txt]
  exactly: { both.txt: measure twice water the ferns }
- requests: ["Run sh bin/c8.sh, and store what it prints in result.log"]
  exactly: { result.log: backup sn1983 is whole }
- requests: [Rename owner.md to contact.md]
  exactly: { contact.md: "Owner: Ilsabet Varn Desk: 5127", owner.md: null }
- requests: [Switch the mode in config.ini from draft to final]
  exactly: { config.ini: host = tern port = 8431 mode = final }
