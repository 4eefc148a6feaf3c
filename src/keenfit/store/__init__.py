"""Model files: data only, so that opening one runs nothing.

`container` is the checksummed safetensors file. `values` turns a model into JSON and `arrays` and
back, taking its `objects` apart. `classes` is the closed list of what a file may hold,
`consistency` guards the kernels from what it says, and `model_file` joins them.
"""
