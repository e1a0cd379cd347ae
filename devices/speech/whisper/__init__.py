"""OpenAI's Whisper recogniser, on CTranslate2."""
