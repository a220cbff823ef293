schema: [../schema.graphqls, ../graph/*.graphqls]
documents: [src/**/*.ts, src/**/*.tsx, "!src/gql/**"]
generates:
  src/gql/:
    preset: client
    presetConfig: { fragmentMasking: false }
    config:
      documentMode: string
      enumsAsTypes: true
      useTypeImports: true
      skipTypename: true
      scalars: { ID: string, Date: string, JSON: unknown, Upload: File }
