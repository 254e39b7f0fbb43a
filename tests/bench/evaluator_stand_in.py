"""Has the interface and habits of BEAM's evaluator; an answer scores 1 if it holds its rubric's first line.

It logs each category that it judges to `judged.log`. If `fail-at` names a category, it stops there and exits 0.
So it does if its key has the word "wrong".
"""

import argparse
import json
import os
from pathlib import Path

assert "BENCH_READER_KEY" not in os.environ
default_key = os.environ["OPENAI_API_KEY"]
key = json.loads(Path("src", "llms_config.json").read_bytes())["gpt"]["api_key"] or default_key

parser = argparse.ArgumentParser()
parser.add_argument("--input_directory", type=Path, required=True)
parser.add_argument("--chat_size", required=True)
parser.add_argument("--start_index", type=int, required=True)
parser.add_argument("--end_index", type=int, required=True)
parser.add_argument("--max_workers", type=int)
parser.add_argument("--allowed_result_files", nargs="+", required=True)
arguments = parser.parse_args()

folders = sorted(arguments.input_directory.iterdir(), key=lambda path: int(path.name) if path.is_dir() else 10**9)
for folder in (folders[index] for index in range(arguments.start_index, arguments.end_index)):
    probes = Path("chats", arguments.chat_size, folder.name, "probing_questions", "probing_questions.json")
    rubrics = json.loads(probes.read_bytes())
    for file in [path for path in folder.iterdir() if path.name in arguments.allowed_result_files]:
        output = {}
        for category, answers in json.loads(file.read_bytes()).items():
            if "wrong" in key:
                print(f"Error while processing a directory: Error code: 401 - Incorrect API key provided: {key}")
                break
            if Path("fail-at").exists() and Path("fail-at").read_text() == category:
                break
            with Path("judged.log").open("a") as log:
                print(folder.name, file.name, category, file=log)
            output[category] = [
                {"llm_judge_score": float(rubrics[category][place]["rubric"][0] in answer["llm_response"])}
                | ({"tau_norm": 0.25} if category == "event_ordering" else {})
                for place, answer in enumerate(answers)
            ]
            (folder / f"evaluation-{file.name}").write_text(json.dumps(output))
