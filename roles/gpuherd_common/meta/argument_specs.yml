---
argument_specs:
  apply:
    short_description: Carry out the packages, files, units and commands of a plan
    options:
      gpuherd_common_plan:
        description: The result of the gpuherd_controller action's plan call.
        type: raw
        required: true
