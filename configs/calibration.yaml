# The classic scenario under uniform forcing, to set beside the recorded Gemini runs. `slip` is the fitted setting.
seeds: 32
scores: false
episodes_csv: true
scenarios:
  - {base: classic, slip: [0.4, 0.45, 0.49, 0.55]}
bandits: [uniform]
