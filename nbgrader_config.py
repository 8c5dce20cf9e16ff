"""nbgrader's settings: masters live in solutions/, and students' notebooks in assignments/."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "nnlm"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "assignments"
# Never set solution_directory to "solutions": `generate_solution --force` would delete the masters.

# An exercise for practice, as in the warm-up, has its hidden block in a read-only cell.
c.ClearHiddenTests.enforce_metadata = False
