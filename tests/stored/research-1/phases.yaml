steps:
  - {tool: search_documents, with: {query: bear}}
  - {tool: /thesis/add_chapter, with: {title: Bears}}
  - {tool: /thesis/write_chapter, with: {number: 1}}
  - {tool: /thesis/set_title}
