assets:
  lab.birds:
    owners: [field-team]
  data/raw:
    from: [lab.birds.mass_g, lab.birds.flipper_mm]
    reported: false # it is exported by hand
  model.json:
    owners: [ml-team]
  species-api:
    kind: api
    from: [model.json]
    owners: [app-team]
  mean-mass:
    kind: metric
    definition: the mean of mass_g over all birds
    from: [lab.birds.mass_g]
  colony-health:
    kind: dashboard
    from: [mean-mass]
    owners: [ecology]
