(define (domain bear-and-sword)
  (:requirements :strips :typing :negative-preconditions)
  (:types cell way)
  (:constants up down left right - way)
  (:predicates
    (leads ?way - way ?from ?to - cell)  ; A step this way joins two cells that are not walls.
    (at ?cell - cell) (bear ?cell - cell) (sword ?cell - cell) (armed))
  (:action move
    :parameters (?way - way ?from ?to - cell)
    :precondition (and (at ?from) (leads ?way ?from ?to) (not (bear ?to)))
    :effect (and (at ?to) (not (at ?from))))
  (:action take
    :parameters (?way - way ?here ?there - cell)
    :precondition (and (at ?here) (leads ?way ?here ?there) (sword ?there))
    :effect (and (armed) (not (sword ?there))))
  (:action fight
    :parameters (?way - way ?here ?there - cell)
    :precondition (and (at ?here) (leads ?way ?here ?there) (bear ?there) (armed))
    :effect (not (bear ?there))))
