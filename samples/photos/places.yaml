outdoors:
  - nature: [forest, park, {water: [lake, beach]}]
  - city: [street, park]
