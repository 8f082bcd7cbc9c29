"""One job for the naming module of either package. It prints its seconds to standard error."""

import sys
import time

job, *arguments, package = sys.argv[1:]
start = time.perf_counter()
if job == "import" and package == "tfdsname":
    import tfdsname

    print(time.perf_counter() - start, file=sys.stderr)
    print(tfdsname.Template().text)
    sys.exit()
naming = __import__(f"{package}.naming", fromlist=["naming"])
answers = [naming.DEFAULT_FILENAME_TEMPLATE]
if job == "parse":
    with open(arguments[0]) as file:
        lines = file.read().split()
    start = time.perf_counter()
    for line in lines:
        naming.parse_builder_name_kwargs(line)
print(time.perf_counter() - start, file=sys.stderr)
print(*(map(naming.parse_builder_name_kwargs, lines) if job == "parse" else answers), sep="\n")
