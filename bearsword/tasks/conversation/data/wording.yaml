# What the generator's users say. wording.py describes the keys. Only `tell`, `change` and `other` may state a fact
# that a question asks for. Every `ask` must need that fact, and nothing else here may.

voices:
  plain:
    openers: ["", "", "", "", "", "OK. ", "Right. ", "One more thing. ", "Hi again. "]
    closers: ["", "", "", "", "", "", " Thanks.", " Cheers."]
  terse:
    openers: [""]
    closers: [""]
    replace: {"Can you tell me ": "Say ", "Could you ": "Can you ", " please": "", " really": "", " just ": " ", " actually": ""}
    unended: ".!"
  chatty:
    openers: ["", "Oh! ", "Hey, me again! ", "Okay, so, total change of subject. ", "Ha, you'll love this. ",
      "Sorry, my head is all over the place today. ", "Guess what just popped into my head? ",
      "Quick one while the kettle boils. ", "You still there? ", "I know, I know, I never stop talking. "]
    closers: ["", "", "", " Anyway!", " You know how it is.", " What a week, honestly!", " Does that make sense?",
      " Ha!", " :)", " Sorry, I'm rambling again, aren't I?"]
  formal:
    openers: ["", "", "Good morning. ", "Good afternoon. ", "Forgive the interruption. ", "I hope this finds you well. ",
      "On a separate matter: ", "May I raise one further point? "]
    closers: ["", "", "", " Thank you.", " Kind regards.", " I am much obliged.", " With thanks for your time."]
    replace: {"I'm": "I am", "I've": "I have", "I'd": "I would", "I'll": "I shall", "can't": "cannot", "don't": "do not",
      "It's": "It is", "it's": "it is", "What's": "What is", "We've": "We have", "we're": "we are", "That's": "That is",
      "Can you": "Could you kindly", "!": "."}
  hasty:
    openers: ["", "", "", "", "hey ", "ok so ", "btw ", "um ", "oh and "]
    closers: ["", "", "", "", "", " lol", " thx", "...", " haha"]
    replace: {"'": "", ",": "", " you ": " u ", "please": "pls", "tomorrow": "tmrw", "Thanks": "thx", " about ": " abt "}
    case: lower
    unended: ".?!"
    typos: true
  phone:
    openers: ["", "", "", "so ", "also, ", "wait, ", "hmm. "]
    closers: ["", "", "", "", "", " 🙂", " 😅"]
    case: lower
    unended: "."

people: [sister, brother, cousin, neighbour, aunt, uncle, friend Priya, friend Tomas, colleague Wen, old classmate]

frames:
  - "Remind me {a}."
  - "Can you tell me {a}?"
  - "I can't remember {a}."
  - "Do you know {a}?"
  - "I've forgotten {a}, sorry."
  - "Write down {a} for me, please."
  - "Somebody asked me {a} and I went blank."
  - "Any idea {a}?"
  - "I need to double-check {a}."
  - "Do you remember {a}?"

pair_frames:
  - "Remind me {a} and {b}."
  - "Two things: can you tell me {a}, and also {b}?"
  - "Make a note with {a} and {b}."
  - "Do you know {a}, and {b}?"

trivia:
  - how long I should boil an egg
  - what the capital of Peru is
  - how many ounces make a pound
  - which planet is closest to the sun
  - who painted the Mona Lisa
  - how I take a screenshot
  - what my phone's flight mode does
  - when the Berlin Wall came down
  - which way I turn a screw to loosen it
  - how to spell the plural of cactus
  - what a baby goat is called
  - where my appendix is
  - how many days there are in a leap year
  - what I get if I mix blue and yellow
  - which side the fork goes on
  - what twelve times fourteen is
  - where the Danube ends
  - how often I should change my toothbrush
  - what the French word for Thursday is
  - who wrote Frankenstein
  - which fuse I need for a lamp
  - what temperature my fridge should be
  - how I undo my last edit in a document
  - what the longest bone in my body is
  - when I should plant tulips
  - how many players a netball team has
  - which is bigger, a litre or a quart
  - what RSVP stands for
  - where the next stop after Mars would be
  - how I work out a percentage
  - what I call my mother's cousin
  - which vitamin I get from sunlight
  - why my ears pop on a plane
  - what the name of the tallest mountain in Africa is
  - how long cooked rice keeps
  - what time noon in London is in Tokyo

small_talk:
  - "It's been raining since I woke up."
  - "How are you today?"
  - "I slept terribly last night."
  - "Thanks, that was really helpful."
  - "Is it just me, or has this week gone on forever?"
  - "My inbox is out of control again."
  - "I just burnt my toast."
  - "Do you ever get bored of me?"
  - "That's a relief."
  - "The sunset was unreal this evening!"
  - "I should be tidying up, but here I am."
  - "Never mind, I found my keys."
  - "Why is it always the last place you look?"
  - "Back in five minutes."
  - "Somebody outside has been drilling for three hours."
  - "I can't believe how early it gets dark now."
  - "What a day!"
  - "Ha, fair enough."
  - "I keep yawning."
  - "Where does the time go?"
  - "There's a pigeon staring at me through the window."
  - "My phone is about to die, so I may vanish."
  - "I walked into the kitchen and forgot why."
  - "Good point, I hadn't thought of it like that."
  - "Isn't it lovely when a meeting gets cancelled?"
  - "The queue at the post office went round the block."
  - "I'm in a strangely good mood."
  - "Hmm, let me think about it."
  - "I've had the same tune stuck in my head since breakfast."
  - "Who decided that mornings should start so early?"
  - "My feet are freezing."
  - "Sorry, that was the doorbell."
  - "I finally cleared out the drawer of mystery cables."
  - "You're very patient, you know."
  - "I had the oddest dream about a lighthouse."
  - "Can you believe the price of butter?"
  - "Nothing much is happening here."
  - "I nearly went out in odd shoes."
  - "That made me laugh."
  - "The lift is broken again, so that's my exercise done."
  - "Are you any good at keeping secrets?"
  - "I really need a nap."
  - "The wind took next door's bin down the street."
  - "Fine, you win."
  - "I've got forty tabs open and no plan."
  - "My sister sends her regards, by the way."
  - "Remind me never to go shopping hungry."
  - "Wish me luck!"
  - "I saw a fox on the way home."
  - "What would I do without you?"
  - "It smells like somebody is having a barbecue."
  - "I actually got everything on my list done."
  - "Ignore that, my thumb slipped."
  - "My neighbour has started singing in the garden."
  - "I remember when summers felt endless."
  - "Did I mention how much I hate ironing?"
  - "The printer has chosen violence today."
  - "Tomorrow is going to be a long one."
  - "I'm only here to avoid the washing-up."
  - "Well, that went better than I expected."
  - "My brother just sent me eleven photos of a shed."
  - "Tell me something cheerful."
  - "I spilt water all over my notes."
  - "Which is worse, a wet sock or a paper cut?"

topics:
  - values: [Leeds, Porto, Tallinn, Osaka, Halifax, Nairobi, Graz, Adelaide]
    fact: "{who} lives in {x}."
    tell: ["I live in {x}.", "Home for me is {x}, down by the old market.", "Did I ever say that I live in {x}?"]
    change: ["I've moved! I live in {x} now.", "The boxes are unpacked, and {x} is officially home."]
    other: "My {who} lives in {x} and never stops praising it."
    ask: ["Where do I live?", "Look up the weekend forecast for the city I live in.", "Put my home town at the top of this letter."]
    ask_other: "I want to visit my {who}, so name the city I need a ticket to."
    clause: which city I live in
    general: ["What should I check before I rent a flat?", "List three cheap cities to live in.", "How do I make a new place feel like home?"]
  - values: [nurse, welder, translator, pharmacist, surveyor, baker, librarian, paramedic]
    fact: "{who} works as a {x}."
    tell: ["I work as a {x}.", "Being a {x} is a tiring job, but it's mine and I love it.", "Ten years as a {x} this month, can you believe it?"]
    change: ["I've changed jobs and work as a {x} now.", "My retraining is over, and as of today I'm a {x}."]
    other: "My {who} has found work as a {x}."
    ask: ["What do I do for work?", "Fill in the occupation box on this form for me.", "Write a one-line bio that mentions my job."]
    ask_other: "What work does my {who} do?"
    clause: what my job is
    general: ["How do I ask for a pay rise at work?", "Give me a good question to ask in a job interview.", "Write a two-line note saying I'm out of the office."]
  - values: [Biscuit, Mango, Pilot, Juniper, Waffles, Otto, Clover, Ziggy]
    fact: "{who} has a dog called {x}."
    tell: ["My dog is called {x}.", "{x}, my dog, has just eaten a sock.", "I took {x} to the vet for his puppy jabs."]
    change: ["We've renamed the dog, and he answers to {x} now.", "The puppy ignored his old name, so from today he is {x}."]
    other: "My {who} has a dog called {x}."
    ask: ["What's my dog called?", "Draft the wording for the name tag on my puppy's collar.", "The kennel needs my pet's name for the booking."]
    ask_other: "What's the name of the dog that my {who} has?"
    clause: what I named the dog
    general: ["Can a dog eat grapes?", "Explain how to teach a puppy to sit.", "What's the dog with the blue tongue called?"]
  - values: [peanuts, shellfish, sesame, kiwi, soya, walnuts, celery, mustard]
    fact: "{who} is allergic to {x}."
    tell: ["I'm allergic to {x}.", "I have to keep away from {x}, or I come out in a rash.", "Please note my allergy: {x}."]
    change: ["The clinic retested me, and it turns out I'm allergic only to {x}.", "We had my allergy wrong, because the real culprit is {x}."]
    other: "My {who} is badly allergic to {x}."
    ask: ["What am I allergic to?", "Warn the caterer about my allergy.", "Which ingredient must I avoid on this menu?"]
    ask_other: "I'm cooking for my {who}, so flag anything they are allergic to."
    clause: which food I'm allergic to
    general: ["What's the difference between an allergy and an intolerance?", "Suggest a way to ease hay fever.", "Which ingredient makes bread rise?"]
  - values: [Skoda, Toyota, Volvo, Fiat, Mazda, Renault, Kia, Subaru]
    fact: "{who} drives a {x} car."
    tell: ["I drive a {x}.", "My car is an elderly {x} with one working speaker.", "Guess who locked the keys inside their {x}?"]
    change: ["I sold the car and bought a {x}.", "The old banger died, so I drive a {x} now."]
    other: "My {who} turned up in a new car, a {x}."
    ask: ["What car do I drive?", "Find a garage that specialises in my make of car.", "The parking permit asks who manufactured my vehicle."]
    ask_other: "Which car should I look out for when my {who} picks me up?"
    clause: what make my car is
    general: ["How do I check my tyre pressure?", "Talk me through jump-starting a car.", "Is it safe to drive in flip-flops?"]
  - values: [cello, banjo, clarinet, piano, trumpet, harp, accordion, ukulele]
    fact: "{who} plays the {x}."
    tell: ["I play the {x}, badly.", "My instrument is the {x}, and I practise most evenings.", "I've just come from my {x} lesson."]
    change: ["I've switched instrument and play the {x} now.", "I gave up my old music lessons for the {x}."]
    other: "My {who} plays the {x} in a band."
    ask: ["Which instrument do I play?", "Find some easy sheet music for my instrument.", "Write an advert seeking a teacher for what I play."]
    ask_other: "Remind me which instrument my {who} plays."
    clause: which instrument I play
    general: ["Which instrument has the most strings?", "Explain what a minor chord is.", "Am I too old to learn to read music?"]
  - values: [Portuguese, Korean, Swahili, Welsh, Turkish, Dutch, Hindi, Polish]
    fact: "{who} is learning the {x} language."
    tell: ["I'm learning {x}.", "My evening language class is {x}, and the grammar hurts.", "Would you believe I've started studying {x}?"]
    change: ["I dropped that language and I'm learning {x} instead.", "My language class folded, so I've moved over to {x}."]
    other: "My {who} is learning {x} from an app."
    ask: ["Which language am I learning?", "Make me five flashcards for the language I'm studying.", "Recommend a dictionary for my evening class."]
    ask_other: "I'd like to buy my {who} a phrase book for the language they are learning."
    clause: which language I'm learning
    general: ["Which language has the most speakers?", "Give me a trick for learning vocabulary.", "How do I say thank you in Italian?"]
  - values: [Iceland, Morocco, Vietnam, Chile, Slovenia, Canada, Jordan, Malta]
    fact: "{who} is going to {x} on holiday."
    tell: ["I've booked a holiday in {x}!", "My next trip is to {x}, for ten days.", "The flights to {x} are paid for, so I'm really going."]
    change: ["The holiday fell through, so I'm going to {x} instead.", "Change of plan for my trip: {x}."]
    other: "My {who} is off to {x} on holiday."
    ask: ["Where am I going on holiday?", "Check whether I need a visa for my trip.", "What currency should I take when I go away?"]
    ask_other: "Where is my {who} going on holiday?"
    clause: where my next holiday is
    general: ["How do I get over jet lag?", "Write a packing list for any weekend trip.", "Where is a warm place for a holiday in January?"]
  - values: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
    fact: "{who} has a dentist appointment on {x}."
    tell: ["My dentist appointment is on {x}.", "I'm seeing the dentist on {x}, and dreading it.", "The filling is booked for {x}."]
    change: ["The dentist moved my appointment to {x}.", "They rang about my filling, and it's now on {x}."]
    other: "My {who} has the dentist on {x}."
    ask: ["When is my dentist appointment?", "Put the dentist in my calendar.", "Tell the office which day I'm off to get my tooth done."]
    ask_other: "When is my {who} seeing the dentist?"
    clause: which day I see the dentist
    general: ["Should I floss before or after I brush my teeth?", "Suggest a way to stay calm at the dentist.", "When do wisdom teeth come through?"]
  - values: [espresso, cappuccino, chai, mocha, matcha, cortado, rooibos, cocoa]
    fact: "{who} usually drinks {x}."
    tell: ["My usual drink is {x}.", "I can't start the day without my {x}.", "At a cafe I always order {x}."]
    change: ["I've gone off my usual drink, and it's {x} for me now.", "New habit: I order {x} at the cafe these days."]
    other: "My {who} will drink nothing but {x}."
    ask: ["What's my usual drink?", "Order my usual from the cafe.", "Add my morning drink to the shopping list."]
    ask_other: "I'm doing the cafe run, so add what my {who} likes to drink."
    clause: what I usually drink
    general: ["How much water should I drink in a day?", "Tell me how to descale my kettle.", "What's the usual tip in a cafe?"]
  - values: [Amara, Henrik, Beatriz, Kofi, Siobhan, Ravi, Noor, Matteo]
    fact: "{who} has a manager called {x}."
    tell: ["My manager is called {x}.", "I report to {x}, who is mostly a fair boss.", "{x}, my manager, wants the figures by noon."]
    change: ["There was a reshuffle, and my new manager is {x}.", "My boss left, so I report to {x} now."]
    other: "My {who} keeps complaining about a manager called {x}."
    ask: ["Who is my manager?", "Start an email to my boss, by name.", "Who has to sign off my leave?"]
    ask_other: "Who is the manager that my {who} complains about?"
    clause: what my manager is called
    general: ["What makes a good manager?", "Give me a polite way to decline a meeting.", "Who invented email?"]
  - values: [badminton, rowing, judo, squash, climbing, fencing, volleyball, archery]
    fact: "{who} does {x} as a sport."
    tell: ["My sport is {x}.", "I train twice a week at the {x} club.", "I ache all over from {x} practice."]
    change: ["I've swapped my old sport for {x}.", "I quit the club and took up {x}."]
    other: "My {who} has taken up a sport at last: {x}."
    ask: ["Which sport do I do?", "Plan a warm-up that suits my sport.", "List the kit I should pack for practice at the club."]
    ask_other: "Suggest a present to do with the sport my {who} took up."
    clause: which sport I do
    general: ["Which sport burns the most calories?", "Plan a ten-minute stretch for my back.", "Why do I ache two days after exercise?"]
  - values: [Middlemarch, Dracula, Persuasion, Ulysses, Ivanhoe, Kidnapped, Candide, Walden]
    fact: "{who} is reading the book {x}."
    tell: ["I'm reading {x} at the moment.", "The book on my bedside table is {x}.", "Have I told you I'm halfway through {x}?"]
    change: ["I finished that book, and now I'm reading {x}.", "I gave up on the last novel and started {x}."]
    other: "My {who} is reading {x} for a book group."
    ask: ["Which book am I reading?", "Renew my current book at the library.", "Recommend something like the novel I'm in the middle of."]
    ask_other: "Which book is my {who} reading?"
    clause: which book I'm reading
    general: ["How can I get faster at reading?", "Recommend a short book about the sea.", "What was the first novel ever printed?"]
  - values: [Thai, Ethiopian, Lebanese, Mexican, Greek, Sichuan, Peruvian, Japanese]
    fact: "{who} likes {x} food best."
    tell: ["My favourite food is {x}.", "I could eat {x} every night of the week.", "Is any cuisine better than {x}? Not for me."]
    change: ["I have a new favourite food, and it's {x}.", "One dinner converted me, and {x} is my top cuisine now."]
    other: "The favourite food of my {who} is {x}."
    ask: ["What's my favourite food?", "Book a table somewhere that serves my favourite cuisine.", "I fancy a takeaway of the kind I like to eat best."]
    ask_other: "Pick a restaurant that does the food my {who} likes best."
    clause: which cuisine is my favourite
    general: ["What can I cook with two eggs and a leek?", "Write a message to cancel a table for four.", "What's your favourite food?"]
  - values: ["4172", "9035", "2861", "7719", "5504", "3398", "6240", "1987"]
    fact: "{who} has the locker number {x}."
    tell: ["My locker number is {x}.", "The gym gave me locker {x}.", "Make a note of {x}, which is my locker."]
    change: ["They reassigned the lockers, and my number is now {x}.", "My locker jammed, so the gym moved me to {x}."]
    other: "My {who} has locker {x} at the pool."
    ask: ["What's my locker number?", "I'm in the changing room and can't find my locker.", "Put my number on this lost-key form for the gym."]
    ask_other: "Which locker does my {who} have?"
    clause: which locker is mine
    general: ["How do I free a rusty padlock?", "Pick a random number for me.", "When is a gym at its quietest?"]
  - values: [teal, ochre, lilac, sage, coral, charcoal, cream, navy]
    fact: "{who} is painting the kitchen {x}."
    tell: ["I'm painting my kitchen {x}.", "After nine tester pots, the kitchen colour is {x}.", "I've settled on {x} for the walls round the cooker."]
    change: ["I hated the first coat, so the kitchen will be {x}.", "Scrap that paint colour, we're going with {x}."]
    other: "My {who} is painting the kitchen {x}, of all colours."
    ask: ["What colour am I painting the kitchen?", "Order one more tin of my kitchen paint.", "Suggest curtains to match my new walls."]
    ask_other: "What colour did my {who} choose for the kitchen?"
    clause: what colour I chose for the kitchen
    general: ["How long does paint take to dry?", "Tell me how to get paint out of my hair.", "What colour makes a room look bigger?"]
  - values: [300 euros, 450 euros, 600 euros, 750 euros, 900 euros, 1200 euros, 1500 euros]
    fact: "{who} has a budget of {x} for a laptop."
    tell: ["My budget for a laptop is {x}.", "I can spend {x} on a new computer, and no more.", "I've put aside {x} for the laptop."]
    change: ["I redid my sums, and the laptop budget is now {x}.", "Make that {x} for the new computer."]
    other: "My {who} has a laptop budget of {x}."
    ask: ["What's my laptop budget?", "Set the price filter to what I can spend on a computer.", "How much did I put aside for the laptop?"]
    ask_other: "How much can my {who} spend on a laptop?"
    clause: how much I can spend on a laptop
    general: ["Why does my laptop get so hot?", "Set out a simple monthly budget template.", "How much memory does a computer need for email?"]
  - values: [February, March, April, June, July, September, October, December]
    fact: "{who} is getting married in {x}."
    tell: ["I'm getting married in {x}!", "We've set my wedding for {x}.", "The venue is ours, so we tie the knot in {x}."]
    change: ["The venue double-booked us, so my wedding is now in {x}.", "We've moved the big day to {x}."]
    other: "My {who} is getting married in {x}."
    ask: ["When is my wedding?", "Write the save-the-date card for my wedding.", "Which flowers will be in season when I get married?"]
    ask_other: "Block out the month when my {who} is getting married."
    clause: which month my wedding is in
    general: ["How long should a wedding speech be?", "Write a line for a stranger's anniversary card.", "Why do people throw confetti?"]
  - values: [tomatoes, rhubarb, courgettes, garlic, strawberries, beetroot, chillies, leeks]
    fact: "{who} grows {x} in the garden."
    tell: ["I grow {x} in my garden.", "My whole allotment is given over to {x}.", "The slugs have found my {x}."]
    change: ["I dug up the garden, and now I grow only {x}.", "The crop failed, so I've replanted the allotment with {x}."]
    other: "My {who} grows prize {x} in the garden."
    ask: ["What do I grow in the garden?", "Find a recipe to use up my crop.", "Tell me when to harvest what's on my allotment."]
    ask_other: "What does my {who} grow?"
    clause: what I grow in the garden
    general: ["What will grow in a shady garden?", "Tell me how to start a compost heap.", "Should I water plants in the morning or at night?"]
  - values: [tram, bicycle, ferry, bus, scooter, train, moped]
    fact: "{who} commutes by {x}."
    tell: ["I commute by {x}.", "I get to work by {x}, which takes forty minutes.", "Another morning, another {x} ride to the office."]
    change: ["My commute has changed, and I go by {x} now.", "I got fed up and started taking the {x} to work."]
    other: "My {who} commutes by {x} in all weathers."
    ask: ["How do I get to work?", "Estimate the carbon footprint of my way of commuting.", "The staff travel survey wants to know how I commute."]
    ask_other: "How does my {who} commute?"
    clause: how I commute
    general: ["How do I get chewing gum off a coat?", "Suggest a podcast for a long commute.", "Estimate how many steps there are in a mile."]
  - values: [Okafor, Lindqvist, Haddad, Moreau, Tanaka, Novak, Castillo, Brennan]
    fact: "{who} is a patient of Doctor {x}."
    tell: ["My doctor is Dr {x}.", "I'm registered with Dr {x} at the surgery.", "Dr {x}, my GP, says I should walk more."]
    change: ["My doctor retired, so I see Dr {x} now.", "I changed surgery, and my GP is Dr {x}."]
    other: "My {who} swears by a doctor called {x}."
    ask: ["Who is my doctor?", "Address this letter to my GP.", "The insurer needs the name of my doctor."]
    ask_other: "Get me the name of the doctor my {who} swears by."
    clause: who my doctor is
    general: ["When should I see a doctor about a cough?", "List what belongs in my first-aid kit.", "Who discovered penicillin?"]
  - values: [Postgres, SQLite, MariaDB, Redis, MongoDB, Cassandra, DuckDB]
    fact: "{who} uses the {x} database for a side project."
    tell: ["My side project uses {x} as its database.", "I keep the data for my app in {x}.", "I spent all night setting up {x} for my project."]
    change: ["I migrated my project's database to {x}.", "My app runs on {x} since the rewrite."]
    other: "My {who} built a side project on the {x} database."
    ask: ["Which database does my project use?", "Write the command to back up my app's data.", "Add the right database driver to my requirements."]
    ask_other: "Which database did my {who} build on?"
    clause: which database my project uses
    general: ["What does a database index do?", "Write the command to list my hidden files.", "Think of a name for an app about birds."]
  - values: [pottery, knitting, birdwatching, woodcarving, origami, calligraphy, astronomy, beekeeping]
    fact: "{who} has {x} as a hobby."
    tell: ["My hobby is {x}.", "I spend most weekends on {x}.", "Nothing relaxes me like {x}, you know?"]
    change: ["I've got a new hobby, {x}, and the old one is in the loft.", "These days my weekends go on {x} instead."]
    other: "My {who} has become obsessed with a new hobby, {x}."
    ask: ["What's my hobby?", "Find a magazine about my hobby.", "Look for a club for the thing I spend my weekends on."]
    ask_other: "I need a birthday idea that fits the hobby my {who} has."
    clause: what my hobby is
    general: ["What's a cheap hobby for winter?", "Find me a riddle to solve.", "I need an idea for a rainy afternoon."]
  - values: [Imogen, Felix, Zara, Callum, Anika, Theo, Maeve, Idris]
    fact: "{who} has a babysitter called {x}."
    tell: ["Our babysitter is called {x}.", "{x} looks after my kids when I'm out.", "The children adore {x}, our sitter."]
    change: ["Our babysitter moved away, and the new one is {x}.", "From now on {x} looks after the kids."]
    other: "My {who} uses a babysitter called {x}."
    ask: ["Who is our babysitter?", "Text the sitter, by name, that we're running late.", "Tell the school who looks after my kids when I'm out."]
    ask_other: "Who is the babysitter that my {who} uses?"
    clause: what our babysitter is called
    general: ["What should I pay a babysitter?", "Make up a bedtime story about a snail.", "Tell me a joke that kids would like."]
  - values: [window, aisle, front-row, exit-row, back-row]
    fact: "{who} prefers the {x} seat on flights."
    tell: ["On flights I always want the {x} seat.", "I can only relax on a plane in the {x} seat.", "For future bookings, I prefer the {x} seat."]
    change: ["After that last flight, I prefer the {x} seat.", "I've changed my mind about planes: {x} seat from now on."]
    other: "My {who} insists on the {x} seat on flights."
    ask: ["Which seat do I prefer on flights?", "Check me in and pick the seat I like.", "Reserve my usual spot on the plane."]
    ask_other: "Choose a seat on the flight for my {who}."
    clause: which seat I like on a plane
    general: ["Can I take scissors on a flight?", "Explain how a plane stays up.", "Check my spelling of the word itinerary."]
  - values: [geology, economics, philosophy, chemistry, linguistics, architecture, statistics, history]
    fact: "{who} is taking a course in {x}."
    tell: ["I'm taking an online course in {x}.", "I've enrolled to study {x} part-time.", "My {x} exam is creeping up on me."]
    change: ["I transferred, and my course is now {x}.", "I've changed what I study to {x}."]
    other: "My {who} has started a course in {x}."
    ask: ["What subject is my course in?", "Quiz me on the subject I study.", "Suggest a textbook for my exam."]
    ask_other: "What is the course my {who} started?"
    clause: what subject my course is in
    general: ["How do I stop putting off my revision?", "Quiz me on world flags.", "What is the best length for a study break?"]
