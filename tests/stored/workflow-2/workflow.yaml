name: Searches
steps:
  - {tool: memory_words_search, with: {query: "Tove?"}}
  - {tool: memory_words_search, with: {query: resume}}
  - {tool: memory_semantic_search, with: {query: spare key geranium}}
  - {tool: memory_list_random, with: {count: 2}}
  - {tool: memory_new, aux_prompt: Say what you found.}
  - {tool: memory_append_string, with: {memory_id: 1000, text: And a window seat.}}
