# bearsword workflow run examples/mcp_workflow.yaml --mcp examples/mcp_servers.json
name: Count words
steps:
  - {tool: words_count, aux_prompt: Count the words of a sentence about bears.}
  - {tool: memory_new, with: {title: Length, text: "That sentence has ${{result}} words."}}
