# エージェントが送るプロンプトのすべて。$name には値が入る。ドル記号は $$ と書く。
system: |-
  $task

  見えるのは直近 $context 回のやり取りだけです。それより前のことは、ノートに書いていなければ失われます。
  作業はツール呼び出しで進めてください。各 <step> には、そのステップを終えられるツールが書かれています。
step: 役に立つものは何を使っても構いませんが、最後に $tools を呼び出してください。
or: または
insist: 今すぐ $tools を呼び出してください。
json: $tool の引数を表す JSON オブジェクトを一つだけ返してください。
choose: '{"tool": "NAME"} の形の JSON オブジェクトを一つだけ返してください。NAME は選んだツールです: $tools'
prose: 直前の返答は文章でした。文章では何も起こりません。ツールを呼び出してください。
empty: 直前の返答は空でした。ツールを呼び出してください。
fixed: '次の引数はすでに決まっています: $arguments'
done_for_you: '次の操作を代わりに行いました: $tool'
done_aside: '次の操作を別の場で行いました: $tool'
voted: '$voters 件の回答のうち $votes 件がこの呼び出しを選びました: $call'
ask: 'はいかいいえで答えてください: $question'
summarise: >-
  これらのやり取りはまもなく見えなくなります。これらと以前の要約から、今後も必要なことを $characters
  文字以内で書いてください。新しい要約だけを返してください。

read: 記憶を調べてください。今いちばん役に立つノートを呼び出しましょう。
append: 今見たことを保存してください。ふさわしいノートに書き足すか、新しいノートを作りましょう。
summary: 直近のやり取りで分かったことをまとめた、新しいノートを書いてください。

search_help_title: ノートの探し方
search_help: |-
  memory_words_search は語句で探します。並べた語はすべて含むものが見つかります。OR、括弧、"引用" も使えます。
  memory_semantic_search は意味で探します。imagine_keywords は考えに近いキーワードを点数つきで示します。
  検索で見えるのは抜粋だけです。全文は memory_read に ID を渡して読んでください。
write_help_title: ノートの書き方
write_help: |-
  一つのノートには一つの話題を書き、それが分かる題を付けます。ほかに何も覚えていない人に向けて書きましょう。
  ほかのノートへは [memory:9998] のようにリンクします。タグを付けるには、keyword、コロン、タグの順に書いた行を加えます。
  memory:9000 から memory:9999 までのノートは読み取り専用です。
keyword_recipe_title: キーワードの付け方
keyword_recipe: |-
  1. memory_list_random でノートを 5 件挙げ、読み取り専用でないものを読みます。
  2. memory_append_string で、それぞれに keyword、コロン、タグ一つの順に書いた行を加えます。
     なるべく既存のタグを使います。既存のタグは imagine_keywords で分かります。
  3. subwork_done を呼び出します。

tool.memory_read: ノートを一つ読む。
tool.memory_words_search: これらの語を含むノートを、新しい順に探す。
tool.memory_semantic_search: 意味の近いノートを探す。
tool.memory_list_recent: 最近変更したノートの題を挙げる。
tool.memory_list_random: ノートの題を無作為に挙げる。
tool.imagine_keywords: ノートに付いたキーワードを、考えとの近さで採点する。
tool.memory_new: '新しいノートを保存する。本文の [memory:N] はリンク、"keyword: x" の行はタグになる。'
tool.memory_update_string: ノートの本文を置き換える。題を渡せば題も変える。
tool.memory_append_string: ノートの末尾に行を加える。
tool.memory_delete: ノートを削除する。
tool.memory_triple_new: 事実を一つ、主語・述語・目的語の形で保存する。同じ人や物は毎回同じ名前で呼ぶ。
tool.memory_triple_search: 文にいちばん合う事実と、それにつながる事実を探す。
tool.memory_triple_entity: 人や物についての新しい事実を挙げる。hops が 2 なら、そこに出てくるものについての事実も挙げる。
tool.memory_triple_history: 人や物についての事実を、置き換えられたものも含めて古い順に挙げる。
tool.memory_record_read: レコードを一つ読む。
tool.memory_record_pin: レコードを毎回のプロンプトに示すようにする。またはそれをやめる。
tool.memory_record_delete: レコードを削除する。
tool.memory_snapshot_and_new: 今の様子の画像を付けて、新しいノートを保存する。題と本文で検索できる。
tool.memory_snapshot_and_append: 今の様子の画像を付けて、ノートの末尾に行を加える。
tool.express_thought: 考えを書き出す。何も変わらない。
tool.show_core: コアを表示する。
tool.update_core: コア（決して忘れてはならないこと）を置き換える。毎回のプロンプトに示される。
tool.show_plan: 計画を表示する。
tool.update_plan: 計画を置き換える。毎回のプロンプトに示される。
tool.show_scratchpad: メモ帳を表示する。
tool.update_scratchpad: メモ帳を置き換える。毎回のプロンプトに示される。
tool.skip: このステップでは何もしない。
tool.answer_yes_no: 質問に答える。
