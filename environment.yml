# From the project's folder: conda env create -f environment.yml && conda activate ragcn && ragcn lab
name: ragcn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch>=2.9
  - pip
  - pip:
      # Brings JupyterLab, ipywidgets, plotly, seaborn and Captum, whose conda-forge build is too old.
      - --editable .
