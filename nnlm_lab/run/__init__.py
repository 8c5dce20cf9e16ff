"""What a student's code does. A notebook is read by running it: see `notebook.run_notebooks`.

`worker` and `process` put that function into a process with limits, and `verdicts` judges what it reports.
"""
