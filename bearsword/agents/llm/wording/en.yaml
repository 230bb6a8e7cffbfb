# The agent's own prompts. A task's are in its folder. $name is filled in; write $$ for a dollar sign.
system: |-
  $task

  You see only your last $context exchanges. Anything older is gone unless it is in a note.
  Work through tool calls. Each <step> names the tools that can end it.
step: Use whatever helps, but end by calling $tools.
or: or
insist: Call $tools now.
json: Reply with one JSON object and nothing else. It holds the arguments of $tool.
choose: 'Reply with one JSON object and nothing else, such as {"tool": "NAME"}. NAME is the tool that you choose: $tools.'
prose: Your last reply was text, which does nothing here. Call a tool.
empty: Your last reply was empty. Call a tool.
fixed: 'These arguments are already set: $arguments'
done_for_you: 'This was done for you: $tool'
done_aside: 'You did this on the side: $tool'
voted: '$votes of $voters samples chose this call: $call'
ask: 'Answer yes or no: $question'
summarise: >-
  These exchanges are about to leave your context. Write down what you will still need from them and from the earlier
  summary, in $characters characters at most. Reply with the new summary alone.

read: Consult your memory. Bring back the note that helps most right now.
append: Save what you have just seen. Add it to the note where it belongs, or start a new one.
summary: Write a new note that sums up what your last few exchanges have shown you.

search_help_title: How to search your notes
search_help: |-
  memory_words_search finds exact words. Words side by side must all occur. OR, parentheses and "phrases" work too.
  memory_semantic_search finds notes by meaning, and imagine_keywords scores your keywords against a thought.
  A search shows only snippets. Call memory_read with an id to get the whole note.
write_help_title: How to write a note
write_help: |-
  Give each note one subject and a title that names it. Write it for someone who remembers nothing else.
  Link another note as [memory:9998]. To tag a note, add a line made of the word keyword, a colon and the tag.
  Notes from memory:9000 to memory:9999 are read-only.
keyword_recipe_title: How to add keywords
keyword_recipe: |-
  1. List 5 notes with memory_list_random, and read those that are not read-only.
  2. With memory_append_string, add to each a line made of the word keyword, a colon and one tag. Reuse tags where you
     can: imagine_keywords shows them.
  3. Call subwork_done.
