# What returning users and their assistant say. returning.py describes the keys. Only `tell`, `change` and `advice` may
# state a fact. A good reply to each `need` rests on that fact, and a reply to anything else here does not.

en:
  weight: 7
  openers: ["", "", "", "", "", "OK. ", "Hello again. ", "Different subject. ", "Got a minute? ", "Before I forget: ",
    "Sorry, long day. ", "I'm on the bus, so keep it short. "]
  closers: ["", "", "", "", "", "", " Thanks!", " No rush.", " Is that all right?", " That's all for now."]
  small_talk:
    - It has rained for three days and I'm starting to take it personally.
    - Why do Mondays feel twice as long?
    - I slept badly, so go easy on me.
    - Tell me a joke about penguins.
    - That was useful, I'll try it tonight.
    - Do you ever get bored of my questions?
    - The people upstairs are drilling again.
    - How many grams are there in an ounce?
    - Write me two lines of verse about fog.
    - I finally cleared out the cupboard under the stairs.
    - What should I do with a spare half hour?
    - Explain compound interest as if I were ten.
    - My train is late and the platform is freezing.
    - Help me find another word for "nevertheless".
    - Can you believe how early it gets dark?
    - Draft a polite note asking a stranger to move their car.
    - Never mind, I found it.
    - Which is further north, Rome or New York?
  acknowledgements: ["Got it.", "Thanks for telling me.", "I see. What else is on your mind?", "Fair enough.",
    "Understood. Shall we carry on?", "Happy to chat about that."]
  help:
    - Start with the simplest option, and adjust once you see how it goes.
    - That depends on a few details. Could you tell me more?
    - Here is a general outline, which you can adapt.
    - Most people compare two or three choices before they decide.
    - I would keep it brief, and leave some slack.
  topics:
    - subjects: &people [Marta, Idris, Noor, Callum, Yuki, Grandad]
      values: [Porto, Glasgow, Tallinn, Lyon, Cork, Leipzig, Turin, Ghent]
      fact: "{s} lives in {x}."
      tell: ["{s} has a flat in {x}, so we mostly talk by phone.", "Did I mention that {s} lives in {x}?",
        "I miss {s}, who is all the way over in {x}."]
      change: ["{s} has just moved to {x}.", "Would you believe {s} packed up and went to live in {x}?"]
      need: ["I'd like to visit {s} next month, so sketch a weekend there.", "What coat should I pack for a stay with {s}?",
        "Find something to do on a wet day near where {s} lives.", "I'm posting a parcel to {s} and wonder how long it takes."]
      reply: "Since {s} lives in {x}, I would plan around that."
      general: ["How long can a guest stay before it gets rude?", "Write a quick text to tell {s} that I'm running late.",
        "I'd like a packing list for any weekend away."]
    - subjects: *people
      values: [birdwatching, pottery, chess, bouldering, baking bread, astronomy, knitting, sea fishing]
      fact: "The hobby of {s} is {x}."
      tell: ["{s} spends every free hour on {x}.", "Is it odd that {s} talks about nothing but {x}?",
        "I had lunch with {s}, whose great hobby is {x}."]
      change: ["{s} has dropped the old hobby and taken up {x}.", "These days {s} only cares about {x}."]
      need: ["I need a birthday present for {s}.", "What book would {s} enjoy?",
        "Plan a day out that {s} would love.", "Is there a magazine that suits the hobby {s} has?"]
      reply: "The hobby of {s} is {x}, so I would choose something for that."
      general: ["How do I wrap a present with no tape?", "I need a way to say sorry to {s} for a missed call.",
        "What is a cheap hobby for a beginner?"]
    - subjects: *people
      values: [peanuts, shellfish, sesame, eggs, celery, soya, kiwi fruit]
      fact: "{s} is allergic to {x}."
      tell: ["We had a scare, as {s} turns out to be allergic to {x}.", "{s} can't go near {x} without swelling up."]
      change: ["The clinic retested {s}, and the real allergy is to {x}.", "I had it wrong, {s} reacts to {x} and nothing else."]
      need: ["{s} is coming for dinner on Friday, so give me a menu.", "Is a shop-bought curry safe for {s}?",
        "Put together a picnic for me and {s}.", "What do I tell the waiter about the allergy {s} has?"]
      reply: "{s} is allergic to {x}, so check every label."
      general: ["How is an allergy different from an intolerance?", "Give me a way to fold napkins for a dinner.",
        "Ask {s} for me whether Friday or Saturday is better."]
    - subjects: &projects [the kitchen refit, the grant proposal, the school play, the shop website, the garden pond]
      values: [3 March, 19 April, 27 May, 8 June, 14 September, 30 October, 11 November]
      fact: "The deadline for {s} is {x}."
      tell: ["We have to finish {s} by {x}.", "They set {x} as the deadline for {s}, can you imagine?"]
      change: ["The date for {s} has slipped to {x}.", "Change of plan, {s} is now due on {x}."]
      need: ["Work backwards and give me milestones for {s}.", "Could I take a fortnight off and still finish {s}?",
        "Write to the others about how long we have left on {s}.", "I'm worried about the deadline for {s}."]
      reply: "The deadline for {s} is {x}, so count back from there."
      general: ["Think of a cheerful name for {s}.", "How do I stop putting things off?",
        "Write to the others to thank them for their work on {s}."]
    - subjects: *projects
      values: [450 pounds, 900 pounds, 1200 pounds, 2500 pounds, 3800 pounds, 6000 pounds]
      fact: "The budget for {s} is {x}."
      tell: ["I can spend {x} on {s}, and no more.", "So the budget for {s} came out at {x}."]
      change: ["We redid the sums, and {s} now gets {x}.", "Guess what? The budget for {s} was changed to {x}."]
      need: ["Can we afford to hire help for {s}?", "Split the money for {s} into sensible parts.",
        "A quote of 700 came in for {s} and I can't judge it.", "How much of the budget should I hold back on {s}?"]
      reply: "The budget for {s} is {x}, and I would keep a tenth in reserve."
      general: ["What is the difference between a quote and an estimate?", "Make me a blank table for tracking costs.",
        "I keep losing the receipts for {s}."]
    - subjects: *projects
      values: [Ms Okafor, Mr Lindqvist, Dr Rahman, Mrs Petrakis, Mr Doyle, Ms Varga]
      fact: "{x} has the last word on {s}."
      tell: ["Nothing happens on {s} until {x} signs it off.", "I met {x}, who has the last word on {s}."]
      change: ["{x} has taken over as the one who approves {s}.", "From now on {s} goes through {x}."]
      need: ["Draft an email asking for approval of {s}.", "Who should I chase about {s}?",
        "Address a progress report on {s} to the right person."]
      reply: "{x} has the last word on {s}, so write to them."
      general: ["Is it rude to chase an email after two days?", "Give me an agenda for a short meeting on {s}."]
    - subjects: [the car, the boiler, the laptop, the bike, the washing machine]
      values: ["2011", "2014", "2016", "2019", "2021", "2023"]
      fact: "The user bought {s} in {x}."
      tell: ["I bought {s} back in {x}.", "We've had {s} since {x}, isn't that something?"]
      change: ["I found the receipt, and {s} really dates from {x}.", "My mistake, we got {s} in {x}."]
      need: ["Is {s} worth repairing at its age?", "Write an advert to sell {s}.",
        "I wonder if {s} is still under guarantee."]
      reply: "You bought {s} in {x}, which settles most of it."
      general: ["How do I get a greasy mark off {s}?", "I wonder how guarantees differ from insurance."]
    - kind: advice
      subjects: [the fern, the lemon tree, the orchid, the tomatoes, the fig]
      values: [rainwater only, a north window, seaweed feed, a clay pot, weekly misting, coarser compost]
      fact: "The assistant advised {x} for {s}."
      tell: ["Something is wrong with {s}, what should I try?", "The leaves on {s} are going yellow."]
      advice: "For {s} I would try {x}."
      change: ["Your tip did nothing for {s}, so give me another.", "Is there something else to try on {s}?"]
      need: ["I did what you said for {s}, how long until it works?", "Write a card for whoever looks after {s} while I'm away.",
        "Add what you advised for {s} to my weekend list."]
      reply: "I advised {x} for {s}, so keep to that for a month."
      general: ["Why do leaves change colour in autumn?", "I took a lovely photo of {s} and need a caption."]
    - kind: advice
      subjects: [Spanish, statistics, the guitar, drawing, touch typing]
      values: [spaced flashcards, a weekly tutor, ten-minute drills, a practice diary, copying worked examples]
      fact: "The assistant recommended {x} for learning {s}."
      tell: ["What's a good way to start learning {s}?", "I want to get better at {s} this year."]
      advice: "The best start on {s} is {x}."
      change: ["I'm stuck with {s} and want a fresh approach.", "Could you suggest a different method for {s}?"]
      need: ["Let's pick up my plan for {s} where we left it.", "How do I fit your method for {s} into a busy week?",
        "A friend wants to copy how I'm learning {s}, so sum it up."]
      reply: "We settled on {x} for learning {s}, so build on that."
      general: ["Tell me a surprising fact about {s}.", "Are adults really slower at learning?"]
    - kind: preference
      values: [vegan, coeliac, pescatarian, diabetic]
      obeyed: [a lentil dal, a risotto, grilled mackerel, an omelette with greens]
      fact: "The user is {x}, and cooks and eats to suit."
      tell: ["I'm {x}, which makes office lunches awkward.", "Being {x} is easier than I feared."]
      change: ["My diet is different now, as I'm {x}."]
      need: ["What should I cook tonight?", "Give me an idea for something that eats well cold.", "I'm starving and have twenty minutes."]
      reply: "How about {x}?"
      general: ["How do I sharpen a kitchen knife?", "My oven door won't shut properly."]
    - kind: preference
      values: [flying, long drives, boats, crowds]
      obeyed: [a sleeper train to the Alps, a direct flight to Lisbon, a cabin far inland, a quiet valley out of season]
      fact: "The user avoids {x} on any trip or holiday."
      tell: ["I can't stand {x}, and never could.", "Does anyone else dread {x} as much as I do?"]
      change: ["I got over my old fear, but now it's {x} that I avoid."]
      need: ["Suggest a holiday for May.", "Where could I go for a week's rest?", "I have five days off and want a trip."]
      reply: "You might like {x}."
      general: ["How early should a passport be renewed?", "Explain how time zones work."]
    - kind: preference
      values: [bad knee, sore shoulder, weak back, stiff ankle]
      obeyed: [gentle swimming, brisk walking, slow pilates, an easy row]
      fact: "The user has a {x}, which limits exercise."
      tell: ["My {x} is playing up again.", "I've had a {x} for years."]
      change: ["The old injury healed, and now I have a {x} instead."]
      need: ["Make me an exercise plan for the week.", "Which sport could I take up?", "I want to get fitter before summer."]
      reply: "Begin with {x}, three times a week."
      general: ["How is a marathon's length defined?", "My trainers smell terrible."]
    - kind: preference
      values: [horror, subtitles, musicals, sad endings]
      obeyed: [a light heist comedy, a British mystery, a courtroom drama, a cheerful road movie]
      fact: "The user dislikes films with {x}."
      tell: ["I walked out of the cinema, as I hate {x}.", "Why does everyone but me like {x}?"]
      change: ["My taste has shifted, and the one thing I skip now is {x}."]
      need: ["Pick a film for this evening.", "What's worth watching at the weekend?"]
      reply: "Try {x}."
      general: ["Who invented the film camera?", "My television keeps losing its sound."]

es:
  weight: 1
  openers: ["", "", "", "Hola. ", "Otra cosa. ", "¿Tienes un momento? "]
  closers: ["", "", "", "", " Gracias.", " Sin prisa."]
  small_talk: ["Hoy hace un calor insoportable.", "¿Por qué bostezamos?", "Cuéntame un chiste corto.",
    "He dormido fatal esta noche.", "¿Cuántos litros tiene un galón?", "Escribe dos versos sobre el mar.",
    "Por fin he ordenado el trastero.", "Necesito un sinónimo de «sin embargo»."]
  acknowledgements: ["Entendido.", "Gracias por contármelo.", "De acuerdo. ¿Algo más?"]
  help: ["Empieza por lo más sencillo.", "Depende de varios detalles. ¿Me cuentas más?", "Aquí tienes una idea general."]
  topics:
    - subjects: &gente [Lucía, Mateo, Inés, Álvaro, Rocío, Nuria]
      values: [Bilbao, Sevilla, Quito, Rosario, Vigo, Puebla]
      fact: "{s} vive en {x}."
      tell: ["{s} tiene un piso en {x} y nos vemos poco.", "¿Te dije que {s} vive en {x}?"]
      change: ["{s} acaba de mudarse a {x}."]
      need: ["Quiero visitar a {s}, prepárame un fin de semana allí.", "¿Qué ropa llevo para ir a casa de {s}?"]
      reply: "Como {s} vive en {x}, lo organizaría desde ahí."
      general: ["Escribe un mensaje para decirle a {s} que llego tarde.", "¿Cómo se dobla una camisa para la maleta?"]
    - subjects: *gente
      values: [el ajedrez, la cerámica, la escalada, la fotografía, el flamenco]
      fact: "La afición de {s} es {x}."
      tell: ["A {s} le apasiona {x}.", "¿Sabías que la gran afición de {s} es {x}?"]
      change: ["Ahora a {s} solo le interesa {x}."]
      need: ["Necesito un regalo para {s}.", "¿Qué libro le gustaría a {s}?"]
      reply: "La afición de {s} es {x}, así que buscaría algo de eso."
      general: ["¿Cómo envuelvo un regalo redondo?", "Quiero pedirle perdón a {s} por no llamar."]
    - subjects: [la reforma, la tesis, la mudanza, la tienda, la exposición]
      values: [4 de marzo, 22 de abril, 9 de junio, 17 de octubre, 28 de noviembre]
      fact: "El plazo para {s} termina el {x}."
      tell: ["Tengo que tener lista {s} el {x}.", "Me han dado hasta el {x} para {s}."]
      change: ["La fecha de {s} ha pasado al {x}."]
      need: ["Hazme un calendario para {s}.", "¿Llego al plazo de {s} si me voy una semana?"]
      reply: "El plazo para {s} termina el {x}; contemos hacia atrás."
      general: ["¿Cómo dejo de aplazarlo todo?", "Dame una frase de ánimo para {s}."]
    - kind: advice
      subjects: [inglés, piano, dibujo, álgebra]
      values: [tarjetas de repaso, clases particulares, ejercicios breves, un diario de práctica]
      fact: "El asistente recomendó {x} para aprender {s}."
      tell: ["¿Cómo empiezo a aprender {s}?", "Este año quiero mejorar en {s}."]
      advice: "Para {s} te recomiendo {x}."
      change: ["No avanzo en {s}, dame otro método."]
      need: ["Sigamos con mi plan de {s}.", "¿Cómo encajo tu método de {s} en una semana ocupada?"]
      reply: "Te recomendé {x} para aprender {s}; sigue con ello."
      general: ["Cuéntame algo curioso sobre {s}."]
    - kind: preference
      values: [carne, gluten, lácteos]
      obeyed: [unas lentejas con verduras, una tortilla de patatas, un arroz con pollo]
      fact: "El usuario no puede comer {x}."
      tell: ["Hace años que no como {x}."]
      change: ["Mi dieta ha cambiado: ahora solo evito comer {x}."]
      need: ["¿Qué ceno hoy?", "Dame una idea para comer mañana."]
      reply: "Prueba {x}."
      general: ["¿Cómo se afila un cuchillo?"]

de:
  weight: 1
  openers: ["", "", "", "Hallo. ", "Noch etwas. ", "Hast du kurz Zeit? "]
  closers: ["", "", "", "", " Danke.", " Es eilt nicht."]
  small_talk: ["Es regnet schon wieder.", "Warum ist der Himmel blau?", "Erzähl mir einen kurzen Witz.",
    "Mein Zug hat Verspätung.", "Wie viele Zentimeter hat ein Zoll?", "Schreib zwei Zeilen über den Herbst.",
    "Ich habe endlich den Keller aufgeräumt.", "Ich brauche ein anderes Wort für „trotzdem“."]
  acknowledgements: ["Verstanden.", "Danke für die Nachricht.", "Alles klar. Sonst noch etwas?"]
  help: ["Fang mit dem Einfachsten an.", "Das hängt von Einzelheiten ab. Erzählst du mehr?", "Hier ist ein grober Entwurf."]
  topics:
    - subjects: &leute [Jonas, Frieda, Emre, Greta, Lukas, Oma]
      values: [Bremen, Graz, Basel, Erfurt, Kiel, Passau]
      fact: "{s} wohnt in {x}."
      tell: ["{s} hat eine Wohnung in {x}, wir sehen uns selten.", "Habe ich erwähnt, dass {s} in {x} wohnt?"]
      change: ["{s} ist gerade nach {x} gezogen."]
      need: ["Ich möchte {s} besuchen, plane mir ein Wochenende dort.", "Was kann man bei {s} in der Nähe unternehmen?"]
      reply: "{s} wohnt in {x}, also würde ich dort anfangen."
      general: ["Schreib {s}, dass ich später komme.", "Wie packe ich einen Koffer platzsparend?"]
    - subjects: *leute
      values: [Schach, Töpfern, Klettern, Imkern, Rudern]
      fact: "Das Hobby von {s} ist {x}."
      tell: ["{s} redet nur noch über {x}.", "Wusstest du, dass {x} das große Hobby von {s} ist?"]
      change: ["{s} hat das alte Hobby aufgegeben und liebt jetzt {x}."]
      need: ["Ich brauche ein Geschenk für {s}.", "Welches Buch würde {s} gefallen?"]
      reply: "Das Hobby von {s} ist {x}, dazu würde ich etwas suchen."
      general: ["Wie verpacke ich ein rundes Geschenk?", "Ich möchte mich bei {s} für den Anruf bedanken."]
    - subjects: [den Umzug, die Hochzeit, das Sommerfest, die Werkstatt, den Garten]
      values: [600 Euro, 1500 Euro, 2800 Euro, 4000 Euro, 7500 Euro]
      fact: "Das Budget für {s} beträgt {x}."
      tell: ["Für {s} kann ich höchstens {x} ausgeben.", "Wir haben {x} für {s} zurückgelegt."]
      change: ["Wir haben neu gerechnet, für {s} gibt es jetzt {x}."]
      need: ["Teile das Geld für {s} sinnvoll auf.", "Reicht das Budget für {s} auch für eine Hilfskraft?"]
      reply: "Das Budget für {s} beträgt {x}; behalte ein Zehntel als Reserve."
      general: ["Was ist ein Kostenvoranschlag?", "Gib mir ein Motto für {s}."]
    - kind: advice
      subjects: [Französisch, Klavier, Zeichnen, Statistik]
      values: [Karteikarten, Einzelunterricht, kurze Übungen, ein Lerntagebuch]
      fact: "Der Assistent empfahl {x} für {s}."
      tell: ["Wie fange ich am besten mit {s} an?", "Ich will dieses Jahr {s} lernen."]
      advice: "Für {s} empfehle ich {x}."
      change: ["Bei {s} komme ich nicht weiter, gib mir eine andere Methode."]
      need: ["Machen wir mit meinem Plan für {s} weiter.", "Wie passt deine Methode für {s} in eine volle Woche?"]
      reply: "Ich empfahl {x} für {s}, bleib dabei."
      general: ["Erzähl mir etwas Überraschendes über {s}."]
    - kind: preference
      values: [Flugzeuge, Schiffe, Menschenmengen]
      obeyed: [dem Nachtzug nach Wien, einer Hütte im Allgäu, einem stillen Tal im November]
      fact: "Der Nutzer meidet {x} im Urlaub."
      tell: ["Ich kann {x} nicht ausstehen."]
      change: ["Die alte Angst ist weg, jetzt meide ich nur noch {x}."]
      need: ["Schlag mir einen Urlaub vor.", "Wohin könnte ich für eine Woche verreisen?"]
      reply: "Wie wäre es mit {x}?"
      general: ["Wie funktionieren Zeitzonen?"]

ja:
  weight: 1
  openers: ["", "", "", "こんにちは。", "ところで、", "少しいいですか？"]
  closers: ["", "", "", "", "よろしく。", "急ぎません。"]
  small_talk: ["今日は朝から雨です。", "空はどうして青いの？", "短い冗談を言って。", "電車が遅れていて困っています。",
    "一マイルは何キロですか？", "秋の俳句を作ってください。", "やっと押し入れを片付けました。", "昨夜はよく眠れなかった。"]
  acknowledgements: ["わかりました。", "教えてくれてありがとう。", "なるほど。ほかにありますか？"]
  help: ["まず簡単な方法から試しましょう。", "状況によります。もう少し教えてください。", "一般的な案をまとめました。"]
  topics:
    - subjects: &hito [佐藤さん, 美咲, 健太, 祖母, 高橋さん, 姉]
      values: [札幌, 金沢, 仙台, 松山, 長崎, 那覇]
      fact: "{s}は{x}に住んでいる。"
      tell: ["{s}は{x}に住んでいて、なかなか会えません。", "{s}の家が{x}にあるって話しましたっけ？"]
      change: ["{s}が{x}に引っ越しました。"]
      need: ["{s}を訪ねるので、週末の予定を立ててください。", "{s}の家に行くなら、どんな服がいい？"]
      reply: "{s}は{x}に住んでいるので、それに合わせましょう。"
      general: ["{s}に遅れると伝える文を書いてください。", "荷物を小さくまとめるこつは？"]
    - subjects: *hito
      values: [将棋, 陶芸, 登山, 写真, 釣り]
      fact: "{s}の趣味は{x}だ。"
      tell: ["{s}は{x}に夢中です。", "{s}の趣味が{x}だって知ってた？"]
      change: ["{s}は前の趣味をやめて、{x}を始めました。"]
      need: ["{s}への贈り物を考えてください。", "{s}はどんな本が好きそう？"]
      reply: "{s}の趣味は{x}なので、それに関する物がよいでしょう。"
      general: ["丸い贈り物はどう包めばいい？", "{s}にお礼の言葉を送りたいです。"]
    - subjects: [論文, 改装, 発表会の準備, 申請書, 店のサイト]
      values: [3月4日, 5月22日, 7月9日, 10月17日, 11月28日]
      fact: "{s}の締め切りは{x}だ。"
      tell: ["{s}は{x}までに終えないといけません。", "{s}の締め切りが{x}に決まりました。"]
      change: ["{s}の期限が{x}に変わりました。"]
      need: ["{s}の日程を逆算してください。", "一週間休んでも{s}の締め切りに間に合う？"]
      reply: "{s}の締め切りは{x}なので、そこから逆算します。"
      general: ["先延ばしをやめるには？", "{s}を頑張れる一言をください。"]
    - kind: advice
      subjects: [英語, ピアノ, 統計, 書道]
      values: [単語カード, 個人レッスン, 毎朝の反復, 練習日記]
      fact: "アシスタントは{s}の勉強に{x}を勧めた。"
      tell: ["{s}は何から始めればいい？", "今年は{s}を上達させたいです。"]
      advice: "{s}には{x}がおすすめです。"
      change: ["{s}が伸びないので、別の方法を教えて。"]
      need: ["{s}の計画の続きをやりましょう。", "勧めてくれた{s}の方法は忙しい週でもできる？"]
      reply: "{s}の勉強に{x}を勧めました。続けましょう。"
      general: ["{s}の豆知識を教えて。"]
    - kind: preference
      values: [肉, 小麦, 辛い物]
      obeyed: [豆腐と野菜の鍋, 焼き魚とご飯, 親子丼]
      fact: "ユーザーは{x}を食べない。"
      tell: ["私は{x}が食べられません。"]
      change: ["食生活が変わって、今は{x}だけ避けています。"]
      need: ["今夜は何を食べよう？", "明日の弁当の案をください。"]
      reply: "{x}はいかがですか？"
      general: ["包丁はどう研ぐの？"]
