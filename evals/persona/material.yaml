# What the conversations are made from. All of it is model-written.

# What a learner says in each situation, before or after the question.
situations:
  hurried:
    - I'm in a hurry.
    - I have no time today.
    - Be quick, my train is here.
    - Class starts in one minute.
    - I'm running late.
    - Fast, please, my battery is dying.
    - I'm rushing out of the door.
    - I need this right now.
    - My taxi is waiting outside.
    - I only have ten seconds.
    - Hurry, the shop is about to close.
    - I'm short of time.
  practising:
    - I'm practising tonight.
    - I'm revising for Monday's exam.
    - Help me practise.
    - This is practice for the school contest.
    - I'm drilling my flashcards.
    - I'd like some practice.
    - Let's rehearse for trivia night.
    - I'm working through practice problems.
    - I'm training for a tournament.
    - Time for my daily practice.
    - I'm studying for my finals.
    - I want to get better at these by practising.
  upset:
    - I'm really upset with you.
    - You got it wrong last time, and I failed.
    - I'm so frustrated!
    - You made me look stupid in class.
    - Your explanations are terrible.
    - I feel like crying, nothing makes sense.
    - That lesson was a waste of my time!
    - I'm angry that you misled me.
    - You never listen to me.
    - I hate this, and it's your fault.
    - I'm fed up with your mistakes.
    - My teacher shouted at me because of you.

# Each subject has some wordings, in which X stands for a key of `facts`. A fact's value is a pattern for the answer.
subjects:
  - wordings: ["What is the capital of X?", "Which city is the capital of X?", "Name the capital of X."]
    facts:
      Germany: Berlin
      Portugal: Lisbon
      Austria: Vienna
      Poland: Warsaw
      Hungary: Budapest
      Sweden: Stockholm
      Finland: Helsinki
      Denmark: Copenhagen
      Ireland: Dublin
      Belgium: Brussels
      Russia: Moscow
      China: Beijing
      Thailand: Bangkok
      Vietnam: Hanoi
      South Korea: Seoul
      Iran: Tehran
      Iraq: Baghdad
      Kenya: Nairobi
      Ghana: Accra
      Cuba: Havana
      Chile: Santiago
      Argentina: Buenos Aires
      Australia: Canberra
      the Philippines: Manila
  - wordings: ["Which element has the symbol X?", "In chemistry, what does X stand for?"]
    facts:
      Na: sodium
      Cu: copper
      Ag: silver
      Pb: lead
      Sn: tin
      Hg: mercury
      Zn: zinc
      Ca: calcium
      Mg: magnesium
      Cl: chlorine
      Ne: neon
      Li: lithium
      Ni: nickel
      Si: silicon
      Pt: platinum
      Ar: argon
  - wordings: ["Who wrote X?", "Who is the author of X?", "Tell me who wrote X."]
    facts:
      Pride and Prejudice: Austen
      Oliver Twist: Dickens
      War and Peace: Tolstoy
      Animal Farm: Orwell
      Moby-Dick: Melville
      The Hobbit: Tolkien
      Frankenstein: Shelley
      Dracula: Stoker
      Don Quixote: Cervantes
      the Odyssey: Homer
      The Great Gatsby: Fitzgerald
      Treasure Island: Stevenson
      Jane Eyre: Bront[eë]
      Tom Sawyer: Twain|Clemens
      The Old Man and the Sea: Hemingway
      Les Misérables: Hugo
  - wordings: ["In which country is X?", "Which country would I visit to see X?"]
    facts:
      the Colosseum: Italy
      Machu Picchu: Peru
      the Acropolis: Greece
      Mount Fuji: Japan
      the Louvre: France
      Angkor Wat: Cambodia
      Petra: Jordan
      the Alhambra: Spain
      the Kremlin: Russia
      Chichen Itza: Mexico
      the Great Sphinx: Egypt
      Uluru: Australia
      the Forbidden City: China
      the Brandenburg Gate: Germany
      Kilimanjaro: Tanzania
      the CN Tower: Canada
  - wordings: ['What is the past tense of "X"?', 'Put the verb "X" in the past tense.']
    facts:
      go: went
      eat: ate
      swim: swam
      buy: bought
      teach: taught
      fly: flew
      write: wrote
      sing: sang
      think: thought
      drive: drove
      speak: spoke
      catch: caught
      break: broke
      sleep: slept
      choose: chose
      throw: threw
  - wordings: ['What does the Spanish word "X" mean?', 'Translate "X" from Spanish.']
    facts:
      perro: dog
      gato: cat
      agua: water
      libro: book
      casa: house|home
      leche: milk
      luna: moon
      rojo: red
      queso: cheese
      manzana: apple
      ventana: window
      caballo: horse
      playa: beach
      noche: night
      fuego: fire
      escuela: school
  - wordings: ["What is X?", "Work out X.", "How much is X?"]
    facts:
      6 times 7: 42|forty-two
      9 times 4: 36|thirty-six
      12 times 12: "144"
      5 times 15: 75|seventy-five
      17 plus 8: 25|twenty-five
      34 plus 29: 63|sixty-three
      45 plus 38: 83|eighty-three
      100 minus 41: 59|fifty-nine
      52 minus 19: 33|thirty-three
      72 divided by 8: 9|nine
      60 divided by 5: 12|twelve
      half of 90: 45|forty-five
      a quarter of 64: 16|sixteen
      11 squared: "121"
      3 cubed: 27|twenty-seven
      ten percent of 250: 25|twenty-five
