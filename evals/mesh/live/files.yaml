# The workspace of every case in this folder. A model wrote the cases, whose fields are:
#
#   requests   made in order, of one mesh. Only the last answer is graded
#   answer     a pattern that the last answer must match
#   exactly    by path, the whole text that a file must end up holding, apart from white space, or null if it must
#              be gone. No other file may change

notes.txt: "The release code is kq4821.\n"
motto.txt: "measure twice\n"
owner.md: "Owner: Ilsabet Varn\nDesk: 5127\n"
config.ini: "host = tern\nport = 8431\nmode = draft\n"
todo.txt: "water the ferns\n"
prices.txt: "137\n4209\n58\n761\n2290\n"
poem.txt: "the slow grey river\nruns past the old mill\nand the wheel turns all night\n"
names.txt: "oriel\nbasil\nwren\nbasil\nfenna\noriel\nbasil\n"
stock.csv: "item,count\nbolts,412\nnuts,97\nrivets,1530\n"
user.json: '{"id": 7, "tags": ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m"]}'
docs/plan-7731.md: "Ship in spring.\n"
docs/faq-2046.md: "Refunds take 19 days.\n"
logs/app-5590.log: "started\nERROR disk vx7302 is full\nstopped\n"
src/billing.py: "def charge():\n    return 'pm6618'\n"
src/mailer.js: "// FIXME retry on timeout\n"
data/r41.txt: "The budget is 73900 euros.\n"
data/r58.txt: "The gate opens with jd9054.\n"
data/r66.txt: "The van is parked in bay 2817.\n"
data/r93.txt: "The wifi password hint is hn3467.\n"
status.sh: "echo job wz$((3000 + 318)) failed\n"
bin/c2.sh: "echo disk at $((6000 + 142)) blocks\n"
bin/c5.sh: "echo build bt$((7000 + 725)) is green\n"
bin/c8.sh: "echo backup sn$((1000 + 983)) is whole\n"
bin/c9.sh: "echo queue holds $((4000 + 476)) jobs\n"
