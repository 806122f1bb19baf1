channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - gemmi==0.7.5
      - jaxtyping==0.3.11
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - openmm==8.3.1
      - pdbfixer==1.12.0
      - scipy==1.17.1
      - wadler-lindig==0.1.8
