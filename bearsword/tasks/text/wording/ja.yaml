text_task: |-
  あなたはテキストの環境の中で行動します。見えるのは直近の${context}ターンと、呼び出されたメモだけです。
  $instructions
text_act: 次の行動だけを答えてください。
text_choose: これらの行動のうち一つだけを答えてください。
