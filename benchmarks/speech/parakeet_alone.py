"""Prints what Parakeet makes of whole sound files, a line each, as Transformers runs it in 32 bits.

It needs a Python with torch, transformers and soundfile, which this project does not install.
"""

import sys

import soundfile
from transformers import AutoModelForTDT, AutoProcessor

MODEL = "nvidia/parakeet-tdt-0.6b-v3"

if __name__ == "__main__":
    model, processor = AutoModelForTDT.from_pretrained(MODEL), AutoProcessor.from_pretrained(MODEL)
    for path in sys.argv[1:]:
        sound, rate_hz = soundfile.read(path, dtype="float32")
        tokens = model.generate(**processor(sound, sampling_rate=rate_hz, return_tensors="pt"))
        print(processor.batch_decode(tokens.sequences, skip_special_tokens=True)[0], flush=True)
