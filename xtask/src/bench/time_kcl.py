"""Evaluates each named file with kcl-lib, and prints the seconds and the JSON of the last."""

import importlib
import sys
import time

kcl = importlib.import_module("kcl_lib.api")
api = kcl.API()
for name in sys.argv[1:]:
    # By default it would write the document as YAML too, which Gabion is not asked to do.
    arguments = kcl.ExecProgramArgs(k_filename_list=[name], disable_yaml_result=True)
    start = time.perf_counter()
    result = api.exec_program(arguments)
    seconds = time.perf_counter() - start
    if result.err_message:
        sys.exit(result.err_message)
print(seconds, result.json_result, sep="\n")
