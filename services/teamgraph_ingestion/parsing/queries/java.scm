(package_declaration [(identifier) (scoped_identifier)] @package)
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(annotation_type_declaration name: (_) @name) @class
(superclass (_) @base)
(type_list (_) @base)
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function

(method_invocation object: (_)? @receiver name: (_) @call)
(object_creation_expression type: [(type_identifier) @call (generic_type . (type_identifier) @call)])

(import_declaration (scoped_identifier scope: (_) @module name: (_) @member) .)
(import_declaration [(identifier) (scoped_identifier)] @module (asterisk) @member)

(formal_parameter type: (_) @type name: (_) @variable)
(enhanced_for_statement type: (_) @type name: (_) @variable)
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @variable))
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @variable))
(variable_declarator name: (_) @variable value: (object_creation_expression type: (_) @type))
