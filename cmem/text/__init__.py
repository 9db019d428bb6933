"""Text in Chinese and English: terms, passages, dates, numbers, secrets and sentence vectors."""
