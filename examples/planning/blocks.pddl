(define (domain blocks)
  (:requirements :strips)
  (:predicates (on ?top ?below) (on-table ?block) (clear ?block) (holding ?block) (hand-empty))
  (:action pick-up
    :parameters (?block)
    :precondition (and (clear ?block) (on-table ?block) (hand-empty))
    :effect (and (holding ?block) (not (clear ?block)) (not (on-table ?block)) (not (hand-empty))))
  (:action put-down
    :parameters (?block)
    :precondition (holding ?block)
    :effect (and (on-table ?block) (clear ?block) (hand-empty) (not (holding ?block))))
  (:action stack
    :parameters (?top ?below)
    :precondition (and (holding ?top) (clear ?below))
    :effect (and (on ?top ?below) (clear ?top) (hand-empty) (not (holding ?top)) (not (clear ?below))))
  (:action unstack
    :parameters (?top ?below)
    :precondition (and (on ?top ?below) (clear ?top) (hand-empty))
    :effect (and (holding ?top) (clear ?below) (not (on ?top ?below)) (not (clear ?top)) (not (hand-empty)))))
