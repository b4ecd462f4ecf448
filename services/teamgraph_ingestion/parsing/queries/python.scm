(class_definition name: (identifier) @name) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition name: (identifier) @name) @function

(call function: (identifier) @call)
(call function: (attribute object: (_) @receiver attribute: (identifier) @call))
(decorator (identifier) @call)

(import_statement name: (dotted_name) @module)
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias))
(import_from_statement module_name: (_) @module name: (dotted_name) @member)
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @member alias: (_) @alias))
(import_from_statement module_name: (_) @module (wildcard_import) @member)

(parameters (identifier) @variable)
(default_parameter name: (identifier) @variable)
(typed_parameter . (identifier) @variable type: (_) @type)
(typed_default_parameter name: (identifier) @variable type: (_) @type)
(assignment left: [(identifier) (attribute)] @variable type: (_) @type)
(assignment left: [(identifier) (attribute)] @variable !type right: [(call function: (_) @type) (identifier) @same])
(as_pattern . (call function: (_) @type) alias: (_) @variable)
