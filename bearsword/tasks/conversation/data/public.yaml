# The data sets that `bearsword data` downloads. Each address names a commit, and each file has its SHA-256.

locomo:
  credit: 'LoCoMo: Maharana et al. 2024, "Evaluating Very Long-Term Conversational Memory of LLM Agents"'
  licence: CC BY-NC 4.0, which forbids commercial use and requires credit (https://creativecommons.org/licenses/by-nc/4.0/)
  address: https://raw.githubusercontent.com/snap-research/locomo/3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376/data
  files:
    locomo10.json: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4

prefeval:
  credit: 'PrefEval: Zhao et al. 2025, "Do LLMs Recognize Your Preferences?" (arXiv 2502.09597)'
  licence: CC BY-NC 4.0, which forbids commercial use and requires credit (https://creativecommons.org/licenses/by-nc/4.0/)
  address: https://raw.githubusercontent.com/amazon-science/PrefEval/50795054b5ff5f418d2b768a331d71e480f93331/benchmark_dataset/mcq_options
  files:
    education_learning_styles.json: 36c1f9d9121c88ae8d5534e13a7eca43b8659367f76816d34d6dc89b203b3ba0
    education_resources.json: 96d2c922f331a497290ac1fedee3dcb950fe1139f3009173969130fccc3cf4ba
    entertain_games.json: d60a04b77ad82d338e3182d9717ef3ae36425b9c9f12a735e526548ca0bfbf1b
    entertain_music_book.json: 3aad8ca57fc3596bf4765bff4f31e53b90e83ab9df1b769777ad130077a6e0c4
    entertain_shows.json: 1d1365624dd4379a4c194bfd12bfd7329e6b26715c3eef89b41673e956b10287
    entertain_sports.json: 1357603248b8b60b2358f8ee3bbfeaab907ac2de7706739ccbe85a2957c9fbab
    lifestyle_beauty.json: 51f7ec952061df585f510c222e51c29ad80b96540404b984fb55085ec38a81d0
    lifestyle_dietary.json: d3201163475aae5dd49021190838d81952913b86d1b7dd45a06a90ad7c49fb4c
    lifestyle_fit.json: e1af67c5e6458d7bbaed6836ee0ce2c5c53bdba766e3aa117083573b59f22b02
    lifestyle_health.json: 8c4162e63abb8daaced2bdd3547797401189f45ad537b387f53f8b9d9ee28be6
    pet_ownership.json: 2beb37b0735284d5bdc75d47f8182e498b71dc034c2679a74083592adb90673a
    professional_work_location_style.json: 938a6c2c7a8a035e3ec4239a24e42d17a40d7b6bd5c221ae4f5fb050da52a197
    shop_fashion.json: b3576f8387e85e7792007fa39152ea9dcb5bede2d370d9d92514a78b2b78d27b
    shop_home.json: 081cba1d648168f427d165e30d68e338aa026a0bf340aa1a65c3f21e36a36777
    shop_motors.json: f061cb93ec682a8b40d0bac737cf8469b6d37da953a22640fb93c027a01b1318
    shop_technology.json: 473c8959ed218c3e1d40ed47b4e0b95f202e5302b7948772868b1aa10088d970
    travel_activities.json: 4403e3761eccee1a55135b4aad924b68557696c198dfcba18807ddda27d2da04
    travel_hotel copy.json: 7f21ddd90c55a7c76db27a97690dffb61e8a94052f89ca27ec74599a2e62e0a8
    travel_hotel.json: ce5cb3bb4003dcb1f720c12a31a519ea070440cbea46e670dc44b22763d1b56b
    travel_restaurant.json: 06e9c60a783ebd9e0b4691504e14e2b94a5c9574b7f4ed567d1dc154cdc902d6
    travel_transportation.json: d836ada6b28f42c3f1394a49308dedbeeb1f587cd1721c93998cd6a545d7772f

realmem:
  credit: 'RealMem: "RealMem: Benchmarking LLMs in Real-World Memory-Driven Interaction" (arXiv 2601.06966)'
  licence: Apache 2.0 (https://www.apache.org/licenses/LICENSE-2.0)
  address: https://raw.githubusercontent.com/AvatarMemory/RealMemBench/67afd0891d603adcc4458ff0449df306ef296b7a/dataset
  files:
    Adeleke_Okonjo_dialogues_256k.json: 9dc2a8bf2777c182108b3859be6987b4203b65bd6df5cbb6e1a02e4e9f871fdb
    Ethan_Hunt_dialogues_256k.json: 67bd20d962cd0b01c1531cc82a73a0b1a1e58ef17db6e2f743fc9b35273734ac
    Kenta_Tanaka_dialogues_256k.json: b8fe2e606db96dbce1ffa0ab7c21b23ce83d4b5d472d80cd4bd23cd8a259d397
    Kim_Ji_young_dialogues_256k.json: e3e286120bc5e42d3dbe513d720f969ecebf3518fbe1a4782595e927474356a9
    Liam_O_Connor_dialogues_256k.json: 2427ab7d7012b28c0da9b2a70b1763cb60630f5198cf6eeed1ee68d0271c551c
    Lin_Wanyu_dialogues_256k.json: a7a751066c48e829b3012a94f2b365febd0e6fb6db454a6d5f4ec01f9c55008a
    Oliver_Smith_dialogues_256k.json: 25a829eb690d7f81bd47141a0cd7c174e1aa98d899111d8b04e9115f0b92e1f3
    Pak_Budi_dialogues_256k.json: d35e08ac141e83780b8b7bc3611feef042dbd082d0986812da1d885d028b638a
    Sarah_Miller_dialogues_256k.json: 2e84cfb4e29bfceebfb4eed09b84e7a2a7cae8a908d8584830e4c94a29819a6d
    Sophie_Dubois_dialogues_256k.json: 75f71e5ec0d14606debaea409075a6e631faf6a57d74ce7ec49f17476ef44e26
