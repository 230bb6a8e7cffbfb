# Recall against tokens and write calls for returning users: every rival at settings that trace its frontier.
# The settings were chosen on other users and seeds, by returning-tuning.yaml. RealMem needs `bearsword data realmem`.
seeds: 8
turns: 10000
scores: false
scenarios:
  - {name: returning, half: report, reward_rate: 0}
  - {name: realmem, data: &realmem ../data/realmem, half: report, reward_rate: 0}
  - {name: realmem-no-filler, base: realmem, data: *realmem, half: report, filler: false, reward_rate: 0}
bandits:
  - each-turn
  - {kind: fixed, arm: 0, name: no memory}
  - default
  - {kind: full-context, batch: conversation}

  # Writes. One for a conversation also found the most, so all the rest write that way.
  - {kind: top-k, depth: 10, batch: [50, 200]}
  - {kind: top-k, depth: [2, 5, 8, 10, 15, 20], batch: conversation}

  - {kind: first-turn, turns: [1, 12], batch: conversation}
  - {kind: first-turn, turns: 2, depth: [7, 15], batch: conversation}
  - {kind: first-turn, turns: 4, depth: [10, 15], batch: conversation}

  # Plain thresholds, chosen on `returning`, on `realmem`, and on that without its filler.
  - {kind: threshold, score: 2, depth: [5, 10], batch: conversation}
  - {kind: threshold, score: 4, batch: conversation}
  - {kind: threshold, relative: 0.2, depth: 30, batch: conversation}
  - {kind: threshold, score: 6, depth: 5, batch: conversation}
  - {kind: threshold, score: [8, 5], batch: conversation}
  - {kind: threshold, score: 2.5, depth: 15, batch: conversation}
  - {kind: threshold, relative: 0.5, depth: [5, 10], batch: conversation}
  - {kind: threshold, relative: 0.4, batch: conversation}

  # Thresholds that prefer newer notes, four for each scenario in the same order.
  - {kind: threshold, recency: 0.1, score: 2, depth: 5, batch: conversation}
  - {kind: threshold, recency: 0.1, score: 3, batch: conversation}
  - {kind: threshold, recency: 0.35, score: 1, batch: conversation}
  - {kind: threshold, recency: 0.35, score: 0.75, depth: 15, batch: conversation}
  - {kind: threshold, recency: 1, score: 1, batch: conversation}
  - {kind: threshold, recency: 0.5, score: 2, depth: 7, batch: conversation}
  - {kind: threshold, recency: 1.5, score: 0.1, depth: 30, batch: conversation}
  - {kind: threshold, recency: 0.35, score: 2.5, depth: 15, batch: conversation}
  - {kind: threshold, recency: 1.5, relative: 0.3, batch: conversation}
  - {kind: threshold, recency: 0.75, relative: 0.2, depth: 7, batch: conversation}
  - {kind: threshold, recency: 0.75, relative: 0.3, depth: 30, batch: conversation}
  - {kind: threshold, recency: 0.5, relative: 0.3, depth: 30, batch: conversation}

  # The stock words, and then lists fitted to the labels of the other half. Both halves of `returning` are made from
  # the same sentences, so its lists know more than anybody's would of real users.
  - {kind: keywords, batch: conversation}
  - {kind: keywords, batch: conversation, name: 7 keywords of realmem, words: "hello, hi, ya, food, power, head, whatsapp"}
  - kind: keywords
    batch: conversation
    name: 11 keywords of realmem
    words: hello, hi, ya, food, power, head, whatsapp, thought, next, every, remember
  - kind: keywords
    batch: conversation
    name: 22 keywords of realmem
    words: >
      hello, hi, ya, food, power, head, whatsapp, thought, next, every, remember, thing, try, ready, first, down, great, here,
      perfect, feel, tell, energy
  - kind: keywords
    batch: conversation
    name: 20 keywords of returning
    words: >
      どんな服がいい, buch, hold, backwards, add, auf, age, card, address, weiter, said, casa, left, fortnight, worried, semana,
      afford, guarantee, besuchen, eine
  - kind: keywords
    batch: conversation
    name: 33 keywords of returning
    words: >
      どんな服がいい, buch, hold, backwards, add, auf, age, card, address, weiter, said, casa, left, fortnight, worried, semana,
      afford, guarantee, besuchen, eine, approval, kann, advert, magazine, wet, book, love, picnic, into, coat, coming, qué, curry
  - kind: keywords
    batch: conversation
    name: 49 keywords of returning
    words: >
      どんな服がいい, buch, hold, backwards, add, auf, age, card, address, weiter, said, casa, left, fortnight, worried, semana,
      afford, guarantee, besuchen, eine, approval, kann, advert, magazine, wet, book, love, picnic, into, coat, coming, qué, curry,
      copy, plan, quote, birthday, parcel, month, regalo, chase, waiter, geschenk, 急ぎません, ところで, para, 少しいいですか,
      よろしく, こんにちは
