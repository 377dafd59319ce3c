# What the compiler emits for `+`, `-`, `*` and conversion, on some pairs of integer types.
# It is built with --prelude=empty, so the overflow handler is defined here.
lib LibC
  fun abort : NoReturn
end

@[Raises]
@[NoInline]
fun __crystal_raise_overflow : NoReturn
  LibC.abort
end

{% begin %}
  {% types = {i8: Int8, i64: Int64, u32: UInt32, u128: UInt128} %}
  {% for left, left_type in types %}
    {% for right, right_type in types %}
      {% for word, operator in {add: "+", sub: "-", mul: "*"} %}
        fun {{left}}_{{word}}_{{right}}(a : {{left_type}}, b : {{right_type}}) : {{left_type}}
          a {{operator.id}} b
        end
      {% end %}

      fun {{left}}_to_{{right}}(a : {{left_type}}) : {{right_type}}
        a.to_{{right}}
      end
    {% end %}
  {% end %}
{% end %}
