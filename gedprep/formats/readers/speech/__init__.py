"""Transcripts."""

# By `--format`, the module and class.
READERS = {
    "speak-and-improve": "speak_and_improve:SpeakAndImproveReader",
    "nict-jle": "nict_jle:NictJleReader",
    "chat": "chat:ChatReader",
    "switchboard": "switchboard:SwitchboardReader",
    "stm": "recognisers:StmReader",
    "ctm": "recognisers:CtmReader",
    "whisper": "recognisers:WhisperReader",
}
