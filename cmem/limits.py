"""The most that cmem accepts. Each limit is far above real use; past it comes a quick refusal."""

MESSAGE_CHARACTERS = 1_000_000
"""One message's text. Its metadata, as JSON, may be as long again."""

NAME_CHARACTERS = 1_000
"""The name of a user, session, message or speaker."""

LINE_CHARACTERS = 32_000_000
"""One line of a log, or one conversation of a JSON document. Lines of agents' logs hold whole images."""

DOCUMENT_CHARACTERS = 4 * LINE_CHARACTERS
"""Another memory system's dump that is one JSON or Markdown document, which has to be read whole."""

NESTING = 64
"""Objects and arrays inside each other, in a message's metadata, and wrappers around a log."""

ARCHIVE_EXPANSION = 200
"""How many times its size a compressed file may grow, once it is past `ARCHIVE_FREE_BYTES`."""

ARCHIVE_FREE_BYTES = 64_000_000

ARCHIVE_DEPTH = 3
"""Archives inside archives."""

SHEET_CELLS = 20_000_000
"""The rows times the columns of one spreadsheet, which has to be read whole."""

YEARS = range(1900, 2200)
"""When a message can have been written."""

QUERY_CHARACTERS = 20_000
